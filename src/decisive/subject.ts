import type { Proposal } from "../intervention/corrector.js";
import type { Json } from "../trajectory/json.js";
import type { FixTest } from "../trajectory/label.js";
import type { Intervention, Outcome } from "../trajectory/run.js";

export interface Sample {
  readonly outcome: Outcome;
  /** The replay's id. */
  readonly run: string;
  /** Nothing was sampled from the fork on, so every index gives this outcome. */
  readonly exact: boolean;
  /** The action taken at the fork step. */
  readonly action: Json;
  /** It met trouble that is not the team's doing, so a failure may not be the team's. */
  readonly doubted?: boolean;
  /** What the team decided from the fork on: hashes of it all and of the first decision, and the length of the longest text. */
  readonly said?: { readonly hash: string; readonly opening: string; readonly longest: number };
}

/** A failed run, as far as a search knows it. */
export interface Subject {
  readonly steps: readonly {
    readonly agent: string;
    readonly editable: boolean;
    readonly action?: Json;
    /** The recorded step met trouble that is not the team's doing. */
    readonly doubted?: boolean;
  }[];
  /** At temperature 0, repeats are not independent evidence. */
  readonly greedy: boolean;
  /** It was rebuilt from a log, so a kept action may bring back something else than the next step saw. */
  readonly rebuilt?: boolean;
  /** The outcome of sample `index` from `step`. Asking again gives the same sample, but an `error` is tried anew. */
  sample(step: number, intervention: Intervention, index: number): Promise<Sample>;
  /** The steps that the corrector suspects. They guide the search, and prove nothing. */
  suspects(): Promise<readonly number[]>;
  /** The corrector's next proposal for an editable step, given the actions that did not help. */
  propose(step: number, tried: readonly Json[]): Promise<Proposal>;
  /** Why a step that has been blamed was a mistake, and what a reader should know of the fix that is shown. */
  explain?(step: number, fix: FixTest): Promise<{ reason?: string | undefined; flags: string[] }>;
  /** Asks the model itself whether its replies depend on the seed. Undefined if that cannot be told. */
  varies?(): Promise<boolean | undefined>;
}
