import { digest } from "./hash.js";
import type { Json } from "./json.js";
import type { Run } from "./run.js";

function longestText(value: Json): number {
  if (typeof value === "string") return value.length;
  const parts = typeof value === "object" && value !== null ? Object.values(value) : [];
  return parts.reduce<number>((longest, part) => Math.max(longest, longestText(part)), 0);
}

/** Enough of a replay's own decisions to tell whether another repeats them. */
export function saidIn({ steps, fork, said }: Run): Pick<Run, "said"> {
  if (said) return { said };
  const decided = steps.slice(fork?.step).flatMap(({ action, calls }) => (calls.length > 0 ? [action] : []));
  if (decided.length === 0) return {};
  return { said: { hash: digest(decided), opening: digest(decided[0]), longest: longestText(decided) } };
}
