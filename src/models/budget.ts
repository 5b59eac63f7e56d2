import { z } from "zod";
import { ButforError } from "../trajectory/errors.js";
import { flag, natural } from "../trajectory/option.js";
import type { ModelRef } from "../trajectory/settings.js";
import { type Cost, sumCosts, type Tokens } from "../trajectory/usage.js";

export const budgetSchema = z.strictObject({
  maxCalls: flag("--max-calls <n>", "budget in model calls", natural.optional()),
  maxTokens: flag("--max-tokens <n>", "budget in tokens", natural.optional()),
  maxCost: flag("--max-cost <usd>", "budget in US dollars", z.number().min(0).optional()),
});
export type Budget = z.infer<typeof budgetSchema>;

/** What one call cost. */
export type Charge = Omit<Cost, "modelCalls">;

/** Makes one call under the budget. `keep` journals the reply before anyone is told of its cost. */
export type Pay = <Reply extends Tokens & { serviceTier?: string | undefined }, Kept>(
  model: ModelRef,
  send: () => Promise<Reply>,
  keep: (reply: Reply) => Kept,
) => Promise<Kept>;

/** Counts what a job spends, and refuses a call once a limit is reached. */
export interface Meter {
  /** Claims one call, or throws a `budget` error. Every claim ends in `charge` or `release`. */
  claim(): void;
  charge(charge: Charge): void;
  /** Gives back the claim of a call that got no reply. */
  release(): void;
  cost(): Cost;
}

export const budgetSpent = (flag: string, limit: number): ButforError =>
  new ButforError("budget", `The budget ${flag} ${limit} is spent. Repeat the command with a larger one to go on.`);

export function createMeter({ maxCalls, maxTokens, maxCost }: Budget): Meter {
  let spent = sumCosts([]);
  let claimed = 0;

  function check(used: number, limit: number | undefined, flag: string): void {
    if (limit !== undefined && used >= limit) throw budgetSpent(flag, limit);
  }

  return {
    claim(): void {
      check(spent.modelCalls + claimed, maxCalls, "--max-calls");
      check(spent.inputTokens + spent.outputTokens, maxTokens, "--max-tokens");
      check(spent.usd ?? 0, maxCost, "--max-cost");
      claimed++;
    },
    charge(charge): void {
      claimed--;
      spent = sumCosts([spent, { ...charge, modelCalls: 1 }]);
    },
    release(): void {
      claimed--;
    },
    cost: () => ({ ...spent }),
  };
}
