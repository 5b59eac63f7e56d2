import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { BlindRules, rulesThatPick } from "../../src/dataset/folder/blind-rules.js";
import { cardOf } from "../../src/dataset/folder/card.js";
import { NO_EFFORT } from "../../src/dataset/folder/effort.js";
import { Folder } from "../../src/dataset/folder/folder.js";
import type { Failure } from "../../src/dataset/folder/format.js";
import { Tally } from "../../src/dataset/folder/tally.js";
import { Course, horizonOf } from "../../src/dataset/generate/course.js";
import { hasRoom } from "../../src/dataset/generate/spread.js";
import { deriveSeed } from "../../src/trajectory/hash.js";

function logOf(length: number, seed = 0): Failure["log"] {
  const history = Array.from({ length }, (_, entry) => ({
    role: `Agent${deriveSeed(seed, entry) % 4}`,
    content: "x".repeat(deriveSeed(seed, entry, "length") % 100),
  }));
  return { subset: "Hand-Crafted", history, profiles: {}, entryOfStep: [...history.keys()] };
}

const percents = (rules: BlindRules) =>
  Object.fromEntries(rules.scores().map(({ family, right }) => [family, (100 * right) / rules.logs]));

it("names every rule that picks an entry", () => {
  const history = ["A:x", "B:xxx", "A:xx", "B:xxx", "A:"].map((it) => ({ role: it[0], content: it.slice(2) }));
  expect(Object.values(rulesThatPick({ history }, 1)).flat()).toEqual([
    ...["entry 1", "entry 4 from the end", ...[15, 20, 25, 30, 35].map((it) => `${it}% of the way`)],
    ...["the longest entry", "turn 1 of B", "turn 2 from the end of B"],
  ]);
});

it("scores a rule only on logs that it was not chosen on", () => {
  const [regular, single] = [new BlindRules(), new BlindRules()];
  for (let log = 0; log < 20; log++) regular.add(`q${log}`, rulesThatPick(logOf(5 + log), 2 + log));
  expect(percents(regular)).toMatchObject({ "a position from the end": 100, "a position from the start": 0 });
  single.add("q", rulesThatPick(logOf(5), 2));
  expect(single.scores()).toEqual([]);
});

it("scores blind rules on each team's logs too, where the whole would hide a rule", () => {
  const folder = new Folder(fileURLToPath(new URL("../fixtures/format-2/injected", import.meta.url)));
  const [failure, tally] = [folder.evidence(1).evidence as Failure, new Tally()];
  for (let index = 0; index < 40; index++) {
    const [name, entry] = index < 10 ? ["small", 3] : ["large", index];
    const log = { ...logOf(50 + index, index), entryOfStep: failure.run.steps.map(() => entry) };
    const run = { ...failure.run, system: { ...failure.run.system, name } };
    tally.add({ ...failure, run, log, task: { ...failure.task, question: `q${index}` } });
  }
  const card = cardOf({ recipe: {}, tally, effort: NO_EFFORT, usd: null, tables: new Set(), hasDates: false });
  expect(card).toContain("| a position from the start | entry 3 | 25.0% |");
  expect(card).toContain("| any of these, for small alone | entry 3 | 100.0% |");
});

const runOf = (name: string) => ({ system: { name } });

it.each([1, 3])("spreads one team's faults that would mostly hold at one entry, among %i teams", (teams) => {
  const [course, rules] = [new Course(), new BlindRules()];
  for (let index = 0, candidates = 1; rules.logs < 200; index++, candidates++) {
    const [team, length] = [`team${index % teams}`, 6 + (deriveSeed(index) % 20)];
    const log = logOf(length, index);
    const step = team === "team0" && index % 5 < 3 ? length - 3 : deriveSeed(index, "step") % length;
    if (!hasRoom(course.spreadFor(index, team), log, step, index)) continue;
    const label = { certified: true, earliest: { step } };
    course.add({ run: runOf(team), log, label, injection: { fault: "any" }, effort: { candidates } } as Failure);
    if (team === "team0") rules.add(`q${index}`, rulesThatPick(log, step));
    candidates = 0;
  }
  expect(Math.max(...Object.values(percents(rules)))).toBeLessThan(20);
});

it("tells a candidate only of those that are sure to have ended", () => {
  const course = new Course();
  const failure = { log: logOf(5), label: { certified: true, earliest: { step: 1 } }, injection: { fault: "any" } };
  for (let added = 0; added < 50; added++)
    course.add({ ...failure, run: runOf("any"), effort: { candidates: 1 } } as Failure);
  expect([5, 50].map((index) => course.spreadFor(index, "any").logs)).toEqual([0, horizonOf(50)]);
});
