import { groupBy } from "./collections.js";
import type { Run } from "./run.js";

/** Only in runs of an older release. Passing trouble on the web now ends its run as an `error`. */
export const PASSING_FAULT = "passing-fault";

/** Flags that cast no doubt on a failure. Every other does, so that a new kind of trouble is safe by default. */
const HARMLESS = new Set(["usage-estimated", "temperature-dropped", "seed-changed", "tool-fault"]);

/** What to change, by a flag's whole name or else by the part before its colon. */
const ADVICE = new Map(
  Object.entries({
    "reply-cut": "raise --max-output-tokens, or the server's own limit",
    "cut-reply-replaced": "raise --max-output-tokens, or the server's own limit and use another --seed",
    "prompt-cut": "raise the server's context size, and use another --seed",
    "context-trimmed": "use a model with a larger context",
    "unreadable-document": "give the file in a format that butfor reads",
    "blocked-page": "give the page among the task's own, or admit a private host with --allow-host",
    "site-down": "give the page among the task's own, or use another --seed once the site is back",
    [PASSING_FAULT]: "repeat the command that made the run",
    "missing-web": "give the task pages, or pass --web live",
    "missing-render": "pass --render",
    "missing-search": "pass --search-provider",
    "missing-attachment": "name the attachments' folder with --attachments",
    "missing-file": 'list it under the program\'s "files"',
    "missing-vision-model": "pass --vision-model",
    "missing-package": "install it, and pass --sandbox bubblewrap",
    "missing-command": "install it, and pass --sandbox bubblewrap",
    "missing-network": "have programs fetch through butfor_world, or pass --sandbox host in a container",
    "code-limit:time": "raise --code-timeout",
    "code-limit": "try another --sandbox, or a task that needs less",
  }),
);

/** What such a step met was not always frozen, so the same actions may fare otherwise next time. */
const UNSTEADY = new Set([PASSING_FAULT, "blocked-page", "site-down", "code-limit:time"]);

/** Those of the flags that mean that a failure may not be the team's: sorted, and each once. */
export function doubtsOf(flags: readonly string[]): string[] {
  return [...new Set(flags)].filter((flag) => !HARMLESS.has(flag)).sort();
}

export const isCutPrompt = (flag: string): boolean => flag === "prompt-cut" || flag === "context-trimmed";

/** Whether the run was not given something that its task needs, which every replay would then lack too. */
export function lacksMeans(flags: readonly string[]): boolean {
  return flags.some((flag) => /^missing-(web|search|attachment|vision-model)\b/.test(flag));
}

/** One sentence for each thing to change, naming its flags. Empty if the flags cast no doubt. */
export function adviceFor(flags: readonly string[]): string {
  const adviceOf = (flag: string): string =>
    ADVICE.get(flag) ?? ADVICE.get(flag.replace(/:.*/s, "")) ?? "see the flagged steps with butfor show";
  const byAdvice = groupBy(doubtsOf(flags), adviceOf);
  return [...byAdvice].map(([advice, names]) => `For ${names.join(", ")}: ${advice}.`).join(" ");
}

/** The flags of the steps that a run took itself. A replay's `flags` hold its parent's too. */
export function ownFlags({ steps, fork }: Pick<Run, "steps" | "fork">): string[] {
  return steps.slice(fork?.step ?? 0).flatMap(({ flags }) => flags);
}

/** Whether a replay sampled nothing and met nothing unsteady, so that it stands for any number. */
export function isExact(run: Pick<Run, "steps" | "fork" | "decisions" | "outcome">): boolean {
  return run.decisions === 0 && run.outcome !== "error" && !ownFlags(run).some((flag) => UNSTEADY.has(flag));
}
