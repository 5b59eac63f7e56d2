import { sharedLength } from "../../trajectory/differences.js";
import { hashContent } from "../../trajectory/hash.js";
import { canonicalJson } from "../../trajectory/json.js";
import { NAMED_MASKS } from "./spec.js";

/** Python prints an object with its place in memory. */
const ADDRESSES = "(?<= at )0x[0-9a-f]{6,}";
const CONTEXT = 60;

export type Mask = (text: string) => string;

export function maskOf(masks: readonly string[]): Mask {
  const sources = [ADDRESSES, ...masks.map((mask) => (Object.hasOwn(NAMED_MASKS, mask) ? NAMED_MASKS[mask] : mask))];
  const patterns = sources.map((source) => new RegExp(String(source), "gm"));
  return (text) => patterns.reduce((rest, pattern) => rest.replace(pattern, "…"), text);
}

export function masked(json: string, mask: Mask): string {
  return canonicalJson(JSON.parse(json, (_, value: unknown) => (typeof value === "string" ? mask(value) : value)));
}

/** Requests match if these are equal. Nothing is tolerated but the masks: a changed digit may be the whole story. */
export const keyOf = (json: string, mask: Mask): string => hashContent(masked(json, mask));

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** A mask that hides the first difference of two JSON texts. */
function suggestMask(was: string, now: string, at: number): string {
  if (/^data:image\//.test(was.slice(was.lastIndexOf('"', at) + 1))) return "^data:image/.*";
  const covers = (source: string, text: string): boolean =>
    [...text.matchAll(new RegExp(source, "g"))].some(
      ({ index, 0: match }) => index <= at && at <= index + match.length,
    );
  const [named] = Object.entries(NAMED_MASKS).find(([, source]) => covers(source, was) && covers(source, now)) ?? [];
  if (named) return named;
  // The words that lead up to the one that differs, within its line and its string.
  const line = was.slice(Math.max(0, at - CONTEXT), at).replace(/^.*(?:\\.|")/s, "");
  return `${escaped(line.replace(/[\w.-]*$/, "").slice(-24))}[\\w.-]+`;
}

/** Shows where two masked requests part, and how to hide that. `file` is where masks go. */
export function describeDifference(was: string, now: string, file: string): string {
  const at = sharedLength(was, now);
  const around = (text: string): string => text.slice(Math.max(0, at - CONTEXT), at + CONTEXT);
  return [
    `  recorded: …${around(was)}…`,
    `  now:      …${around(now)}…`,
    `If that cannot bear on the outcome, add to ${file}: masks: ['${suggestMask(was, now, at).replaceAll("'", "''")}']`,
  ].join("\n");
}
