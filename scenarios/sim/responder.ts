import { ButforError, type Message } from "butfor";
import type { Settings, SlipKind } from "./settings.js";

export interface Request {
  /** Without the request for JSON, or any reply that was refused. */
  messages: readonly Message[];
  /** The one that says which part to play. */
  cued: Message;
  /** 0 at temperature 0. */
  seed: number;
  settings: Settings;
}

export interface Reply {
  text: string;
  slip?: SlipKind;
}

/** One part that the model can play. It is known by the words that begin one of the prompt's messages. */
export interface Responder {
  cue: string;
  respond(request: Request): Reply;
}

/** The last cue decides, since a prompt may quote an earlier one. */
export function findCued<Part extends { cue: string }>(
  parts: readonly Part[],
  messages: readonly Message[],
): { part: Part; cued: Message } | undefined {
  // An added instruction may have been put in front of the cue.
  for (const test of ["startsWith", "includes"] as const) {
    for (const cued of messages.toReversed()) {
      const part = parts.find(({ cue }) => cued.content[test](cue));
      if (part) return { part, cued };
    }
  }
  return undefined;
}

export function refusal(): ButforError {
  return new ButforError(
    "input",
    "The simulated model only plays the built-in teams on the built-in scenarios (--tasks mixed). " +
      "For anything else name a real model: --model openai:NAME, with --base-url for a server of your own.",
  );
}

/** The JSON value that a prompt sets between `<tag>` and `</tag>`, each on a line of its own. */
export function tagged(messages: readonly Message[], tag: string): unknown {
  for (const { content } of messages.toReversed()) {
    const end = content.lastIndexOf(`\n</${tag}>`);
    if (end < 0) continue;
    try {
      return JSON.parse(content.slice(content.lastIndexOf("\n", end - 1) + 1, end));
    } catch {
      return undefined;
    }
  }
  return undefined;
}
