import { hashContent } from "../../src/trajectory/hash.js";
import type { MockRequest } from "./mock-endpoint.js";

type Body = MockRequest["body"];
type Part = { text: string; prompt_cache_breakpoint?: object };

export const SHORTEST_CACHED = 1024;
const BLOCK = 128;
const CHARACTERS = 4;

/** Looks a prompt up. `write` is for when its reply begins, since no other request can read it before. */
export type PromptCache = (body: Body) => { tokens: number; cached: number; write(): void };

const partsOf = (content: string | Part[]): Part[] => (typeof content === "string" ? [{ text: content }] : content);

export const textsOf = ({ messages }: Body): string[] =>
  messages.map(({ content }) =>
    partsOf(content)
      .map(({ text }) => text)
      .join(""),
  );

/**
 * A cache by OpenAI's documented rules: exact prefixes of 1,024 tokens or more, under one `prompt_cache_key`, with
 * tools and the response's schema in front. `prefix` finds the longest in blocks of 128 tokens. `marks` reads at the
 * latest 50 breakpoints and writes at the latest 4, of which the last message is one. Nothing expires or overflows.
 */
export function promptCache(rules: "prefix" | "marks"): PromptCache {
  const held = new Set<string>();
  return (body) => {
    const texts = textsOf(body);
    let prompt = JSON.stringify([body.tools, body.response_format]);
    const marked = body.messages.flatMap(({ role, content }, index) => {
      prompt += `<${role}>${texts[index]}`;
      return index === texts.length - 1 || partsOf(content).at(-1)?.prompt_cache_breakpoint ? [prompt.length] : [];
    });
    const block = BLOCK * CHARACTERS;
    const blocks = Array.from({ length: Math.floor(prompt.length / block) }, (_, index) => (index + 1) * block);
    const prefixes = (rules === "marks" ? marked.slice(-50) : blocks)
      .filter((end) => end >= SHORTEST_CACHED * CHARACTERS)
      .map((end) => ({
        tokens: Math.floor(end / CHARACTERS),
        hash: hashContent(body.prompt_cache_key + prompt.slice(0, end)),
      }));
    return {
      tokens: Math.ceil(prompt.length / CHARACTERS),
      cached: prefixes.findLast(({ hash }) => held.has(hash))?.tokens ?? 0,
      write() {
        for (const { hash } of rules === "marks" ? prefixes.slice(-4) : prefixes) held.add(hash);
      },
    };
  };
}

/**
 * What no order of a prompt's parts could pass: all of it but the lines that no earlier call sent, and nothing if that
 * is too short to be cached. It is told of each call as it arrives.
 */
export function cacheCeiling(): (body: Body, tokens: number) => number {
  const sent = new Set<string>();
  return (body, tokens) => {
    const lines = textsOf(body).flatMap((text) => text.split("\n"));
    const known = tokens - lines.filter((line) => !sent.has(line)).join("").length / CHARACTERS;
    for (const line of lines) sent.add(line);
    return known >= SHORTEST_CACHED ? known : 0;
  };
}
