import { search } from "../../../src/decisive/search.js";
import { type Method, methodOf } from "../../../src/trajectory/label.js";
import { atLeast, atMost } from "../measure.js";
import type { BenchReport } from "../report.js";
import { BASELINES } from "./baselines.js";
import { keyOf } from "./random.js";
import { SHAPE_NAMES, type ShapeName } from "./shapes.js";
import { Synthetic } from "./synthetic.js";
import { type Cell, runsOf, Share, type Tally, tallyBaseline, tallySearch } from "./tally.js";

interface Options {
  seed: number;
  /** A cell. */
  runs: number;
}
type Row = Record<string, string | number>;

interface Result extends Cell {
  readonly search: Method["search"];
  readonly tally: Tally;
}

/** The flagged verifier is for `cost`. */
const SHAPES = SHAPE_NAMES.filter((shape) => shape !== "flagged verifier");
const LENGTHS = [10, 30, 100];
const BASES = [0, 0.1, 0.2, 0.3, 0.65, 0.9];
const SEARCHES = ["earliest", "all", "fast"] as const;
/** By the team's rate: the least share of the plain chain's failures that are labelled right, and certified. */
const TARGETS = [
  { base: 0.1, right: 75, certified: 55 },
  { base: 0.2, right: 93, certified: 85 },
  { base: 0.3, right: 96, certified: 92 },
  { base: 0.65, right: 98, certified: 97 },
];
/** The calls of a plain curve-first search, which never looks at later points, on the flagged verifier at 30 steps. */
const PLAIN_SEARCH = [
  { base: 0, calls: 4209 },
  { base: 0.1, calls: 8514 },
  { base: 0.2, calls: 4490 },
  { base: 0.3, calls: 3116 },
  { base: 0.65, calls: 1950 },
];
/** At these rates, the share of those calls that is aimed at. */
const AIM = { rates: [0, 0.1, 0.3], share: 0.7 };
/** By length: the most calls for a label of the plain chain at a rate of 0.65, with every step flagged. */
const EVERY_STEP_CALLS = [
  { length: 30, calls: 1750 },
  { length: 100, calls: 8000 },
];
const EVERY_STEP = { finds: 1, falseAlarms: 1 };

const shown = (share: Share): number | string => (share.total === 0 ? "" : share.percent);

function columns(tally: Tally): Row {
  return {
    "right %": shown(tally.right),
    "certified %": shown(tally.certified),
    "wrong and certified %": shown(tally.wrongAndCertified),
    "of which below the resolution": shown(tally.passedOver),
    "innocent step blamed %": shown(tally.innocent),
    "intervals cover %": shown(tally.covered),
    "calls a label": Math.round(tally.calls),
  };
}

async function grid({ seed, runs }: Options): Promise<Result[]> {
  const results: Result[] = [];
  for (const search of SEARCHES) {
    for (const shape of SHAPES) {
      for (const length of LENGTHS) {
        for (const base of BASES) {
          const tally = await tallySearch(runsOf({ shape, length, base }, seed, runs), methodOf({ search }));
          results.push({ shape, length, base, search, tally });
        }
      }
      process.stderr.write(`${search}: ${shape}\n`);
    }
  }
  return results;
}

function accuracy(results: readonly Result[]): BenchReport["measures"] {
  const percents = (
    share: Exclude<keyof Tally, `add${string}` | "calls" | "spent">,
    keep = (_: Result) => true,
  ): number[] =>
    results.filter((result) => keep(result) && result.tally[share].total > 0).map(({ tally }) => tally[share].percent);
  const of = (shape: ShapeName, base?: number) => (result: Result) =>
    result.shape === shape && result.search !== "fast" && result.base === (base ?? result.base);
  return [
    ...SHAPES.map((shape) =>
      atMost(`wrong and certified, %: ${shape}, worst cell`, Math.max(...percents("wrongAndCertified", of(shape))), 3),
    ),
    atMost("a step with no effect is blamed, %: worst cell and search", Math.max(...percents("innocent")), 5),
    ...TARGETS.flatMap(({ base, right, certified }) => [
      atLeast(`right, %: plain at ${base}, worst cell`, Math.min(...percents("right", of("plain", base))), right),
      atLeast(`certified, %: the same`, Math.min(...percents("certified", of("plain", base))), certified),
    ]),
    ...[0, 0.65, 0.9].map((base) =>
      atLeast(
        `a flagged blind spot is the label, %: its fix succeeds at ${base || 0.5}, worst cell`,
        Math.min(...percents("right", of("blind spot", base))),
        95,
      ),
    ),
    atLeast("intervals that cover the true effect, %: worst cell", Math.min(...percents("covered")), 95),
  ];
}

/** One fix with known rates, judged by its two arms. */
export async function verdictShares([fix, keep]: readonly [number, number], { seed, runs }: Options) {
  const shares = { decisive: new Share(), "not-decisive": new Share(), undecided: new Share() };
  const steps = Array.from({ length: 30 }, () => ({ fix, keep, retake: keep, slipped: true, flagged: true }));
  for (let run = 0; run < runs; run++) {
    const subject = new Synthetic({ key: keyOf(seed, 100 * fix, 100 * keep, run), steps });
    const [step] = (await search(subject, methodOf({ fixes: 1 }), { only: [0], byArmsAlone: true })).steps;
    for (const [verdict, share] of Object.entries(shares)) share.add(step.verdict === verdict);
  }
  return shares;
}

export const AT_THE_RESOLUTION = [
  [0.1, 0],
  [0.19, 0.02],
  [0.35, 0.1],
  [0.6, 0.3],
  [0.93, 0.7],
] as const;

/** The hardest case for the screen of earlier points: every run has a brief high point, and the critic flags none. */
export async function unsuspectedHighPoints({ seed, runs }: Options): Promise<BenchReport["tables"][number]> {
  const rows: Row[] = [];
  for (const base of [0.1, 0.3, 0.65]) {
    const cell: Cell = { shape: "brief high point", length: 30, base, critic: { finds: 0, falseAlarms: 0.15 } };
    rows.push({ base, ...columns(await tallySearch(runsOf(cell, seed, runs), methodOf({ search: "earliest" }))) });
  }
  return { title: "A brief high point at 30 steps, with a critic that flags no slip", rows };
}

export async function power(options: Options): Promise<BenchReport> {
  const rows: Row[] = [];
  for (const rates of AT_THE_RESOLUTION) {
    const percents = Object.entries(await verdictShares(rates, options)).map(([name, it]) => [`${name} %`, it.percent]);
    rows.push({ treated: rates[0], control: rates[1], ...Object.fromEntries(percents) });
  }
  const cleared = Math.max(...rows.map((row) => Number(row["not-decisive %"])));
  return {
    measures: [atMost("a difference at the resolution is cleared, %: worst pair", cleared, 5)],
    tables: [{ title: "Verdicts on one fix with known success rates", rows }],
  };
}

const spending = (cell: string, { spent, right }: Tally): Row => ({
  cell,
  ...Object.fromEntries(Object.entries(spent).map(([where, calls]) => [where, Math.round(calls / right.total)])),
});

/** Calls vary widely from run to run, so their means take more runs. */
export async function cost({ seed, runs }: Options): Promise<BenchReport> {
  const method = methodOf({ search: "earliest" });
  const measures: BenchReport["measures"] = [];
  const [rows, spent]: Row[][] = [[], []];
  for (const { base, calls } of PLAIN_SEARCH) {
    const tally = await tallySearch(runsOf({ shape: "flagged verifier", length: 30, base }, seed, 3 * runs), method);
    const most = Math.round(AIM.rates.includes(base) ? AIM.share * calls : calls);
    measures.push(atMost(`calls a label at 30 steps and a rate of ${base}`, Math.round(tally.calls), most));
    spent.push(spending(`rate ${base}`, tally));
  }
  for (const { length, calls } of EVERY_STEP_CALLS) {
    const truths = runsOf({ shape: "plain", length, base: 0.65, critic: EVERY_STEP }, seed, runs);
    for (const baseline of BASELINES) {
      rows.push({ steps: length, rule: baseline.name, ...columns(await tallyBaseline(truths, baseline)) });
    }
    for (const search of SEARCHES) {
      const tally = await tallySearch(truths, methodOf({ search }));
      rows.push({ steps: length, rule: `butfor ${search}`, ...columns(tally) });
      if (search !== "earliest") continue;
      measures.push(atMost(`calls a label at ${length} steps, every step flagged`, Math.round(tally.calls), calls));
      spent.push(spending(`${length} steps, every step flagged`, tally));
    }
  }
  return {
    measures,
    tables: [
      { title: "Where a label's calls go", rows: spent },
      { title: "Beside other rules: plain chain, rate 0.65, every step flagged", rows },
    ],
  };
}

/** Accuracy of the searches on synthetic runs whose effects are known exactly. No model is involved. */
export async function calibration(options: Options): Promise<BenchReport> {
  const results = await grid(options);
  const tested = await power(options);
  const rows = results.map(({ shape, length, base, search, tally }) => ({
    ...{ shape, steps: length, base, search },
    ...columns(tally),
  }));
  return {
    measures: [...accuracy(results), ...tested.measures],
    tables: [
      ...tested.tables,
      await unsuspectedHighPoints(options),
      { title: "Every cell, with the default settings", rows },
    ],
  };
}
