import { Counter } from "../../trajectory/collections.js";
import type { Effort } from "../folder/effort.js";
import type { Failure } from "../folder/format.js";
import { loggedBlame } from "../folder/standing.js";
import { CROWDED, rulesAt, type Spread } from "./spread.js";
import { after, gainOf, givenUp, NO_STREAKS, type Streaks } from "./streaks.js";

/** How many of the first candidates the one at `index` may know of. The rest may be under way beside it. */
export const horizonOf = (index: number): number => Math.max(0, Math.floor(0.9 * index) - 6);

/** What a dataset's failures so far mean for its next candidates. It follows from the folder alone, never from timing. */
export class Course {
  #streaks = NO_STREAKS;
  /** Up to the last failure. */
  #candidates = 0;
  /** Injected failures that lie beyond the horizon. */
  readonly #ahead: { candidates: number; team: string; fault: string; rules: string[] }[] = [];
  /** By team. In the whole, one team's crowded place would hide among the other's logs. */
  readonly #rules = new Map<string, Counter>();
  readonly #logs = new Counter();
  readonly #faults = new Counter();

  add(failure: Failure): void {
    const candidates = this.#candidates + failure.effort.candidates;
    this.#streaks = after(this.streaksAt(candidates - 1, failure.effort), gainOf(failure));
    this.#candidates = candidates;
    if (!failure.injection) return;
    const blame = loggedBlame(failure);
    this.#ahead.push({
      candidates,
      team: failure.run.system.name,
      fault: failure.injection.fault,
      rules: blame ? rulesAt(failure.log, blame.step) : [],
    });
  }

  /** After so many candidates, of which those since the last failure were discarded, with that `effort`. */
  streaksAt(candidates: number, effort: Effort): Streaks {
    const { runs, labelled } = this.#streaks;
    return { ...this.#streaks, runs: runs + candidates - this.#candidates, labelled: labelled + givenUp(effort) };
  }

  /** Call it in index order. */
  spreadFor(index: number, name: string): Spread {
    const known = this.#ahead.filter(({ candidates }) => candidates <= horizonOf(index)).length;
    for (const { team, fault, rules } of this.#ahead.splice(0, known)) {
      this.#faults.add(fault);
      this.#logs.add(team);
      const hits = this.#rules.get(team) ?? new Counter();
      this.#rules.set(team, hits);
      for (const rule of rules) hits.add(rule);
    }
    const logs = this.#logs.of(name);
    const rules = (this.#rules.get(name)?.ranked() ?? []).filter(([, hits]) => hits > CROWDED.from * logs);
    return { logs, rules, faults: this.#faults.ranked() };
  }
}
