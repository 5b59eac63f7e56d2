import { agentsOf, type BenchmarkLog, sameAgent, speakerAt } from "../logs/log.js";
import { speakerOf } from "../trajectory/log.js";
import type { Message } from "../trajectory/message.js";
import type { AttributionMethod } from "./names.js";
import { type Briefing, halvesPrompt, stepPrompt, wholeLogPrompt } from "./prompts.js";
import { type Named, readBlame, readHalf, readYesOrNo } from "./replies.js";

/** `none`: the judge cleared every entry that it was shown. `unreadable`: a reply gave no answer. */
export type Verdict = Named & { status: "predicted" | "none" | "unreadable" };

/** One call to the judge. */
export type Ask = (messages: Message[]) => Promise<string>;

type Method = (log: BenchmarkLog, briefing: Briefing, ask: Ask) => Promise<Verdict>;

const UNREADABLE: Verdict = { status: "unreadable", agent: null, step: null, reason: "" };

function blaming(log: BenchmarkLog, step: number, reason: string): Verdict {
  return { status: "predicted", agent: speakerAt(log, step), step, reason };
}

const allAtOnce: Method = async (log, briefing, ask) => {
  const named = readBlame(await ask(wholeLogPrompt(log, briefing)), agentsOf(log));
  return { status: named.agent === null || named.step === null ? "unreadable" : "predicted", ...named };
};

/** An unreadable reply ends the method, since going on would take it for a no. */
async function firstError(log: BenchmarkLog, briefing: Briefing, ask: Ask, steps: Iterable<number>): Promise<Verdict> {
  for (const step of steps) {
    const { value, reason } = readYesOrNo(await ask(stepPrompt(log, briefing, step)));
    if (value === null) return UNREADABLE;
    if (value) return blaming(log, step, reason);
  }
  return { ...UNREADABLE, status: "none" };
}

const binarySearch: Method = async (log, briefing, ask) => {
  let [first, last, reason] = [0, log.history.length - 1, ""];
  while (first < last) {
    const middle = Math.floor((first + last) / 2);
    const half = readHalf(await ask(halvesPrompt(log, briefing, { first, last }, middle)));
    if (half.value === null) return UNREADABLE;
    [first, last, reason] = half.value ? [first, middle, half.reason] : [middle + 1, last, half.reason];
  }
  return blaming(log, first, reason);
};

const hybrid: Method = async (log, briefing, ask) => {
  const { agent } = await allAtOnce(log, briefing, ask);
  if (agent === null) return UNREADABLE;
  const steps = log.history.flatMap((entry, step) => (sameAgent(speakerOf(entry), agent) ? [step] : []));
  return { ...(await firstError(log, briefing, ask, steps)), agent };
};

export const METHODS: Record<AttributionMethod, Method> = {
  "all-at-once": allAtOnce,
  "step-by-step": (log, briefing, ask) => firstError(log, briefing, ask, log.history.keys()),
  "binary-search": binarySearch,
  hybrid,
};
