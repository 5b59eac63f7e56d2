import { agentIn, LABELS, labelled, plainText, reasonIn, stepIn, valuesAfter } from "../logs/answer-lines.js";
import { agentKey, sameAgent } from "../logs/log.js";
import type { Prediction } from "../logs/predictions.js";
import { withoutThinking } from "../models/read-reply.js";
import { findJson } from "../models/untidy-json.js";
import { isPlainObject } from "../trajectory/json.js";

const AGENT_FIELD = `${LABELS.agent}|(?:(?:mistake|responsible)[ _]?)?agent`;
const STEP_FIELD = `${LABELS.step}|(?:(?:mistake|decisive|error)[ _]?)?step`;
const ANSWER_FIELD = "(?:final[ _]?)?answer|verdict|half|(?:is[ _]?)?(?:decisive[ _]?)?error|(?:is[ _]?)?decisive";
const REASON_FIELD = `${LABELS.reason}|mistake[ _]reason|reasoning|explanation`;

/** A reply's fields, whether it is JSON or labelled lines. */
interface Reply {
  text: string;
  reason: string;
  /** `label` is read anywhere in a line. The field's looser names count only at the start of one, and without it. */
  values(field: string, label?: string): string[];
}

const withInner = (object: Record<string, unknown>): Record<string, unknown>[] => [
  object,
  ...Object.values(object).filter(isPlainObject),
];

function jsonValues(objects: readonly Record<string, unknown>[], field: string): string[] {
  const name = new RegExp(`^(?:${field})$`, "i");
  return objects
    .flatMap(Object.entries)
    .filter(([key, value]) => name.test(key) && typeof value !== "object")
    .map(([, value]) => String(value));
}

/** A reason that follows the answer may quote anything, such as the team's own "FINAL ANSWER: no". */
function withoutClosingReason(text: string): string {
  const start = text.search(labelled(REASON_FIELD));
  const end = text.indexOf("\n", start);
  const followsAnswer = start > 0 && /[:：]/.test(text.slice(0, start));
  return followsAnswer ? text.slice(0, start) + (end < 0 ? "" : text.slice(end)) : text;
}

function parse(reply: string): Reply {
  const text = withoutThinking(plainText(reply), /^\s*<(think|thinking|reasoning)>/);
  const found = findJson(text);
  const objects = found === "unfinished" ? [] : found.flat().filter(isPlainObject).flatMap(withInner);
  // Lines may quote JSON from the log, and a JSON reply may quote lines; what the reply begins with decides.
  const beginsAsJson = /^\s*(?:```\w*\s*)?[[{]/.test(text);
  const lines = withoutClosingReason(text);
  return {
    text,
    reason: jsonValues(objects, REASON_FIELD)[0] ?? reasonIn(text),
    values(field, label): string[] {
      const inJson = jsonValues(objects, field);
      const inLines = label === undefined ? [] : valuesAfter(lines, label);
      const atLineStart = valuesAfter(lines, `(?<=^[^\\p{L}\\n]{0,8})(?:${field})`);
      const readings = beginsAsJson ? [inJson, inLines, atLineStart] : [inLines, inJson, atLineStart];
      return readings.find((values) => values.length > 0) ?? [];
    },
  };
}

/** The one value given. A reply that gives two has not answered. */
function sole<T>(values: readonly (T | null)[], key: (value: T) => unknown = (value) => value): T | null {
  const given = values.filter((value) => value !== null);
  return new Set(given.map(key)).size === 1 ? (given[0] ?? null) : null;
}

export type Named = Omit<Prediction, "file">;

/** The name as the log spells it, if it is one of `agents`. Any other name stays as it is, and is a wrong prediction. */
function spelledAsIn(agents: readonly string[], name: string): string {
  const bare = (text: string): string =>
    agentKey(text)
      .replace(/^the |\\/g, "")
      .replace(/[\s_-]/g, "");
  const [exact, near] = [agentKey, bare].map((key) => agents.filter((agent) => key(agent) === key(name)));
  return exact?.[0] ?? sole(near ?? []) ?? name;
}

/** The lines before the reason, without Markdown. A small model often gives the form's values and drops its labels. */
function bareLines(text: string): string[] {
  const [answer = ""] = text.split(labelled(REASON_FIELD), 1);
  return answer.split("\n").map((line) => line.replace(/[*`<>]/g, "").trim());
}

export function readBlame(reply: string, agents: readonly string[]): Named {
  const { text, values, reason } = parse(reply);
  const unlessLabelled = (given: string[], isValue: (line: string) => boolean): string[] =>
    given.length > 0 ? given : bareLines(text).filter(isValue);
  const names = unlessLabelled(values(AGENT_FIELD, LABELS.agent), (line) =>
    agents.some((agent) => sameAgent(agent, line)),
  );
  const steps = unlessLabelled(values(STEP_FIELD, LABELS.step), (line) => /^step \d+$/i.test(line));
  const nameIn = (value: string): string | null => {
    const repeatsForm = /^\s*<the /.test(value);
    const name = agents.find((agent) => sameAgent(agent, value)) ?? (repeatsForm ? null : agentIn(value));
    return name && spelledAsIn(agents, name);
  };
  return { agent: sole(names.map(nameIn), agentKey), step: sole(steps.map(stepIn)), reason };
}

export interface Choice {
  /** Yes, or the first half. Null if the reply cannot be read. */
  value: boolean | null;
  reason: string;
}

const OPENING = /^[\W_]*(?:1[.)][\W_]*)?(?:(?:the|my) answer is[\W_]+)?/.source;
/** The word must stand alone: "No doubt it is" is not a no, and "yes or no" is no answer. */
const CLOSING = /[*_`"'>\])]*[ \t]*(?:$|[\n.,;:!(–—]|- |(?=reason))/.source;

function readChoice(reply: string, one: string, other: string): Choice {
  const { text, values, reason } = parse(reply);
  const pattern = new RegExp(`${OPENING}(?:(${one})|${other})${CLOSING}`, "i");
  const choiceIn = (value: string): boolean | null => {
    const match = pattern.exec(value);
    return match && match[1] !== undefined;
  };
  const opening = choiceIn(text.trimStart().slice(0, 200));
  const value = sole([...values(ANSWER_FIELD).map(choiceIn), opening]);
  return { value, reason: reason || (opening === null ? "" : text.replace(pattern, "").trim()) };
}

export const readYesOrNo = (reply: string): Choice => readChoice(reply, "yes|true", "no(?: error| mistake)?|false");

/** "First, let me see" names no half. */
const half = (words: string): string => `(?:in )?(?:the )?(?:${words})(?:[ _]half|(?![,:]))`;

/** The benchmark's own prompts call the first half the upper one. */
export const readHalf = (reply: string): Choice => readChoice(reply, half("first|upper"), half("second|lower"));
