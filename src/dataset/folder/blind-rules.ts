import { Counter } from "../../trajectory/collections.js";
import { deriveSeed } from "../../trajectory/hash.js";
import { speakerOf, type TeamLog } from "../../trajectory/log.js";
import { sumBy } from "../../trajectory/statistics.js";

/** Ways to pick an entry without reading a log. */
const FAMILIES = [
  "a position from the start",
  "a position from the end",
  "a relative position",
  "a rank by length",
  "an agent's nth turn",
  "an agent's nth turn from the end",
] as const;
type Family = (typeof FAMILIES)[number];

/** The rules of each family that pick one entry, by name. */
export type Hits = Record<Family, string[]>;

const PERCENTS = Array.from({ length: 21 }, (_, twentieth) => 5 * twentieth);

export function rulesThatPick({ history }: TeamLog, entry: number): Hits {
  const last = history.length - 1;
  const speakers = history.map(speakerOf);
  const agent = speakers[entry];
  const turnsIn = (part: readonly string[]): number => part.filter((speaker) => speaker === agent).length;
  const length = history[entry]?.content.length ?? 0;
  const longer = history.filter(
    ({ content }, other) => content.length > length || (content.length === length && other < entry),
  );
  return {
    "a position from the start": [`entry ${entry}`],
    "a position from the end": [`entry ${history.length - entry} from the end`],
    "a relative position": PERCENTS.filter((it) => Math.round((it * last) / 100) === entry).map(
      (it) => `${it}% of the way`,
    ),
    "a rank by length": [longer.length === 0 ? "the longest entry" : `entry ${longer.length + 1} by length`],
    "an agent's nth turn": [`turn ${turnsIn(speakers.slice(0, entry + 1))} of ${agent}`],
    "an agent's nth turn from the end": [`turn ${turnsIn(speakers.slice(entry))} from the end of ${agent}`],
  };
}

export interface BlindScore {
  family: Family | "any of these";
  /** What each half chose. */
  chosen: string[];
  /** Logs that the other half's choice gets right. */
  right: number;
}

/** Scores blind rules as a method would be scored: each is chosen on one half of the logs, and tried on the other. */
export class BlindRules {
  logs = 0;
  readonly #halves = [0, 1].map(() => new Map(FAMILIES.map((family) => [family, new Counter()])));

  /** The halves share no task. */
  add(question: string, hits: Hits): void {
    this.logs++;
    for (const [family, counter] of this.#halves[deriveSeed("half", question) % 2] ?? []) {
      for (const rule of hits[family]) counter.add(rule);
    }
  }

  /** None unless each half has a log, since a rule could then be right on none, however well it guesses. */
  scores(): BlindScore[] {
    if (this.#halves.some((half) => half.get(FAMILIES[0])?.total === 0)) return [];
    const scoreOf = (families: readonly Family[]): Omit<BlindScore, "family"> => {
      const choices = this.#halves.flatMap((own, half) =>
        families
          .flatMap((family) => (own.get(family)?.ranked() ?? []).map(([rule, hits]) => ({ family, rule, hits })))
          .sort((a, b) => b.hits - a.hits)
          .slice(0, 1)
          .map(({ family, rule }) => ({ rule, right: this.#halves[1 - half]?.get(family)?.of(rule) ?? 0 })),
      );
      return {
        chosen: [...new Set(choices.map(({ rule }) => rule))],
        right: sumBy(choices, ({ right }) => right),
      };
    };
    return [
      ...FAMILIES.map((family) => ({ family, ...scoreOf([family]) })),
      { family: "any of these", ...scoreOf(FAMILIES) },
    ];
  }
}
