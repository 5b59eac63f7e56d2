import { expect, test } from "vitest";
import { Random } from "../../scenarios/random.js";
import { effectsOf } from "../../src/study/effects.js";
import { keepsSubstance } from "../../src/study/paraphrase.js";
import type { Comparison } from "../../src/study/result.js";
import { armsInterval, clusterInterval } from "../../src/study/statistics.js";
import { mean } from "../../src/trajectory/statistics.js";

const STUDIES = 1000;

/** Tasks as [control rate, treated rate], each as likely as the others. */
const POPULATIONS = {
  "no effect": [[0.5, 0.5]],
  "one task in five responds": [
    [0, 1],
    [0, 0],
    [0, 0],
    [1, 1],
    [1, 1],
  ],
  "one task in fifteen responds": [[0, 1], ...Array(14).fill([0, 0])],
  "opposite effects": [
    [0.1, 0.9],
    [0.9, 0.1],
    [0.2, 0.9],
  ],
  "nearly always saved": [[0, 0.95]],
};

test.each(Object.entries(POPULATIONS))(
  "the interval over tasks covers the truth, with few tasks or many: %s",
  (_, kinds) => {
    const random = new Random(1);
    const rate = (chance: number) => mean(Array.from({ length: 5 }, () => Number(random.chance(chance))));
    const truth = mean(kinds.map(([control, treated]) => treated - control));
    for (const tasks of [2, 3, 5, 10, 40]) {
      let covered = 0;
      for (let study = 0; study < STUDIES; study++) {
        const effects = Array.from({ length: tasks }, () => random.pick(kinds)).map(([a, b]) => rate(b) - rate(a));
        const [low, high] = clusterInterval(effects, [-1, 1]);
        if (low <= truth && truth <= high) covered++;
      }
      expect(covered / STUDIES, `${tasks} tasks`).toBeGreaterThan(0.93);
    }
  },
);

test("intervals agree with Student's and Newcombe's", () => {
  // 1 to 8 have mean 4.5 and variance 6, and t is 2.3646 at 7 degrees of freedom.
  expect(clusterInterval([1, 2, 3, 4, 5, 6, 7, 8])[1]).toBeCloseTo(4.5 + 2.3646 * Math.sqrt(6 / 8), 3);
  expect(clusterInterval([0.4], [-1, 1])).toBeNull();
  const [low, high] = armsInterval([
    { successes: 56, trials: 70, exact: false, weight: 1 },
    { successes: 48, trials: 80, exact: false, weight: -1 },
  ]);
  expect([low, high]).toEqual([expect.closeTo(0.0524, 4), expect.closeTo(0.3339, 4)]);
});

test("a task counts once, however many steps and runs it has", () => {
  const arm = (successes: number) => ({ successes, trials: 10, errors: 0, doubted: 0, length: 5, tokens: 9 });
  const comparison = (taskKey: string, effect: number, step = 0) =>
    ({
      taskKey,
      run: `${taskKey}${step}`,
      step,
      effect,
      bounds: [effect, effect],
      fault: null,
      treated: arm(10 * effect),
      control: arm(0),
    }) as Comparison;
  const few = [comparison("a", 1), comparison("b", 0), comparison("c", 0)];
  const [once] = effectsOf(few);
  const [often] = effectsOf([...few, ...Array.from({ length: 50 }, (_, step) => comparison("a", 1, step + 1))]);
  expect(often).toMatchObject({ tasks: 3, comparisons: 53, effect: 1 / 3, interval: once.interval });
});

test.each([
  ["Open the page of Halden Works, for 1,080 tonnes.", true],
  ["Open the page of Halden Works, for 1,800 tonnes.", false],
  ["Open the page of Holden Works, for 1080 tonnes.", false],
  ["Open the page of Halden Works.", false],
  ["Open the page of Halden Works, for 1080 tonnes.\n```sh\nls\n```", false],
])("a paraphrase keeps figures, names and code: %s", (text, kept) => {
  const original = { to: "WebSurfer", done: false, text: "Look up Halden Works and its 1080 tonnes." };
  expect(keepsSubstance(original, { ...original, text })).toBe(kept);
  expect(keepsSubstance(original, { ...original, text, to: "websurfer" })).toBe(false);
  expect(keepsSubstance(original, { ...original, text, done: true })).toBe(false);
});
