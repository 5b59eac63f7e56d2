import { setImmediate } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { search } from "../../src/decisive/search.js";
import { ButforError } from "../../src/trajectory/errors.js";
import { findingSchema } from "../../src/trajectory/label.js";
import { randomStream } from "../bench/calibration/random.js";
import { dropAt, fix, method, scripted } from "./scripted.js";

const script = {
  curve: dropAt(4, 10, 0.7),
  proposals: { 1: [fix("idle"), fix("vain")], 7: [fix("rescue")], 8: [fix("idle")] },
  fixed: { rescue: 0.9 },
};

function jitter(seed: number) {
  const random = randomStream(seed);
  return async (): Promise<undefined> => {
    while (random() < 0.75) await setImmediate();
  };
}

describe.each(["all", "earliest", "fast"] as const)("sampling under %s", (name) => {
  const settings = method({ search: name });

  it("asks for the same samples, once each, and finds the same whatever their timing", async () => {
    for (let seed = 1; seed <= 5; seed++) {
      const prompt = scripted({ ...script, seed });
      const delayed = scripted({ ...script, seed, intercept: jitter(seed) });
      expect(await search(delayed, settings)).toEqual(await search(prompt, settings));
      expect(delayed.asked.toSorted()).toEqual([...new Set(prompt.asked)].sort());
      expect(delayed.running).toBe(0);
      expect(delayed.mostRunning).toBeGreaterThanOrEqual(4);
    }
  });

  it("retries errors and counts none", async () => {
    const attempts = new Map<string, number>();
    const flaky = scripted({
      ...script,
      intercept(id) {
        attempts.set(id, (attempts.get(id) ?? 0) + 1);
        return attempts.get(id) === 3 ? undefined : { outcome: "error" };
      },
    });
    expect(await search(flaky, settings)).toEqual(await search(scripted(script), settings));
  });

  it("keeps what it learnt wherever the budget runs out", async () => {
    const unlimited = scripted(script);
    const whole = await search(unlimited, settings);
    let counted = 0;
    for (let budget = 0; budget < unlimited.asked.length; budget += 7) {
      let left = budget;
      const subject = scripted({
        ...script,
        async intercept() {
          if (left-- <= 0) throw new ButforError("budget", "Spent.");
          await setImmediate();
        },
      });
      const finding = findingSchema.parse(await search(subject, settings));
      expect(finding).toMatchObject({ complete: false, certified: false, lastDecisive: null });
      expect(subject.running).toBe(0);
      for (const { step, verdict } of finding.steps) {
        if (verdict === "decisive" || verdict === "not-decisive") expect(whole.steps[step]?.verdict).toBe(verdict);
      }
      counted += finding.curve.length;
    }
    expect(counted).toBeGreaterThan(0);
  });

  it("throws any other error, once nothing is running", async () => {
    const error = new ButforError("fatal", "The disk is full.");
    for (const at of [1, 8, 16]) {
      const wait = jitter(at);
      let seen = 0;
      const subject = scripted({ ...script, intercept: () => (++seen === at ? Promise.reject(error) : wait()) });
      await expect(search(subject, settings)).rejects.toBe(error);
      const asked = subject.asked.length;
      expect(subject.running).toBe(0);
      await setImmediate();
      expect(subject.asked).toHaveLength(asked);
    }
  });

  it("treats the corrector's errors alike", async () => {
    const failing = (code: "budget" | "interrupted") => ({
      ...scripted(script),
      suspects: () => Promise.reject(new ButforError(code, "Stopped.")),
    });
    await expect(search(failing("interrupted"), settings)).rejects.toMatchObject({ code: "interrupted" });
    const finding = await search(failing("budget"), settings);
    expect(finding.complete).toBe(false);
    expect(finding.earliest).toBeNull();
  });
});

it("counts a sample that keeps erring against the claim, and goes on", async () => {
  const subject = scripted({ ...script, intercept: (id) => (id === "4/keep/1" ? { outcome: "error" } : undefined) });
  const finding = await search(subject, method());
  expect(finding).toMatchObject({ earliest: { step: 4 }, certified: true, complete: true });
  expect(finding.steps[4].control).toMatchObject({ successes: 0, unknown: ["4/keep/1"] });
  expect(subject.asked.filter((id) => id === "4/keep/1")).toHaveLength(3);
});

describe("replays that all say the same", () => {
  const label = (longest: number, varies?: boolean) => {
    const subject = scripted({
      curve: dropAt(1, 4),
      intercept: () => ({ said: { hash: "same", opening: "same", longest } }),
    });
    return search({ ...subject, varies: async () => varies }, method()).then((finding) => ({ finding, subject }));
  };

  it.each([
    [500, undefined],
    [80, true],
    [5, false],
  ])("count as one if they are %i characters long, and the model varies: %s", async (longest, varies) => {
    const { finding } = await label(longest, varies);
    expect(finding).toMatchObject({ earliest: { step: 1 }, confirmed: false, certified: false });
    expect(finding.steps[1]).toMatchObject({ treated: { trials: 1 }, control: { trials: 1 }, interval: null });
    expect(finding.warnings).toEqual([expect.stringContaining("same replies for every seed")]);
  });

  it("are found out within a few replays if they are long", async () => {
    expect((await label(500)).subject.asked.length).toBeLessThan(12);
  });

  it.each([true, undefined])("are no evidence if they are short, and the model varies: %s", async (varies) => {
    expect((await label(5, varies)).finding).toMatchObject({ confirmed: true, certified: true });
  });
});
