import { describe, expect, it } from "vitest";
import { search } from "../../src/decisive/search.js";
import { dropAt, fix, method, type Script, scripted } from "./scripted.js";

const lateRescue = { proposals: { 9: [fix("rescue")] }, fixed: { rescue: 0.95 } };
const verdicts = ({ steps }) => steps.map(({ verdict }) => verdict).join(" ");

describe.each(["all", "earliest"] as const)("the curve under %s", (name) => {
  const label = (script: Script) => search(scripted(script), method({ search: name }));

  it.each([0, 1, 4, 8, 11])("finds a slip at step %i that the critic missed, not the verifier", async (slip) => {
    const finding = await label({ curve: dropAt(slip, 12, 0.65), ...lateRescue });
    const blame = { step: slip, agent: `agent${slip}` };
    expect(finding).toMatchObject({ earliest: blame, kind: "slip", pointOfNoReturn: blame, certified: true, open: [] });
    expect(finding.curveCheck?.before).toBe(slip === 0 ? undefined : slip);
  });

  it("finds a drop that a restart hides", async () => {
    const curve = [0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 0, 0, 0, 0, 0];
    expect((await label({ curve, ...lateRescue })).earliest?.step).toBe(7);
  });

  it("finds a narrow peak of a short run with no help from the critic", async () => {
    const finding = await label({ curve: [0.3, 0.3, 0.85, 0.4, 0.4, 0] });
    expect(finding).toMatchObject({ earliest: { step: 2 }, pointOfNoReturn: { step: 4 } });
  });

  it.each([
    ["the critic misses", {}, 8],
    ["the critic suspects", { 2: [fix("good")] }, 2],
  ])("seldom certifies a later slip past a high point of one step that %s", async (_, proposals, most) => {
    const curve = [0.3, 0.3, 0.9, ...dropAt(15, 17, 0.3)];
    let wrong = 0;
    for (let seed = 1; seed <= 50; seed++) {
      const { certified, earliest } = await label({ curve, proposals, seed });
      if (certified && earliest?.step !== 2) wrong++;
    }
    expect(wrong).toBeLessThanOrEqual(most);
  });

  it("does not take a lucky streak for a top that leaves no room above it", async () => {
    const isLucky = (id) => /^10\/retake\/\d$/.test(id);
    const finding = await label({
      curve: [0.5, 0.5, 0.5, 1, ...dropAt(6, 8, 0.5)],
      intercept: (id) => (isLucky(id) ? { outcome: "success" } : undefined),
    });
    expect(finding.earliest?.step).toBe(3);
  });

  it("seldom names a point of no return that a later fall follows", async () => {
    const named = [];
    for (let seed = 1; seed <= 100; seed++)
      named.push((await label({ curve: [0.9, 0.9, 0.3, 0], seed })).pointOfNoReturn?.step);
    expect(named.filter((step) => step === 1).length).toBeLessThanOrEqual(3);
    expect(named.filter((step) => step === 2).length).toBeGreaterThanOrEqual(name === "all" ? 90 : 50);
  });

  it("pays for no fix at a step that the run survived", async () => {
    const subject = scripted({ curve: [0.9, 0, 0.9, 0.9, 0], proposals: { 0: [fix("good")], 3: [fix("good")] } });
    expect(verdicts(await search(subject, method({ search: name })))).toBe("survived survived survived decisive");
    expect(new Set(subject.proposed)).toEqual(new Set([3]));
  });

  it("shows a retake that worked where the corrector has no fix", async () => {
    const finding = await label({
      curve: dropAt(3, 8),
      proposals: { 3: [{ kind: "no-fix", why: "It leaked." }] },
      intercept: (id) => (id === "3/retake/0" ? { outcome: "failure" } : undefined),
    });
    expect(finding).toMatchObject({ earliest: { step: 3, action: "3/retake/1" }, certified: true });
    expect(finding.steps[3]).not.toHaveProperty("note");
  });

  it("certifies an empty label only if a fix was cleared at every step", async () => {
    const proposals = { 0: [fix("idle")], 1: [fix("idle")], 2: [fix("idle")] };
    expect(await label({ curve: dropAt(-1, 3), proposals })).toMatchObject({ decisive: [], certified: true });
    const retaken = { ...proposals, 1: [{ kind: "resample" as const }] };
    for (const script of [{ proposals: { 0: proposals[0], 2: proposals[2] } }, { proposals: retaken }]) {
      expect(await label({ curve: dropAt(-1, 3), ...script })).toMatchObject({
        certified: false,
        open: [expect.stringContaining("No corrector's fix was tested at step 1")],
      });
    }
  });

  it("certifies a blind spot after cleared fixes, unless its own states the gold answer", async () => {
    const blind = (flags: string[]) =>
      label({ curve: dropAt(-1, 4), proposals: { 0: [fix("idle")], 1: [{ ...fix("x"), flags }] }, fixed: { x: 0.5 } });
    expect(await blind([])).toMatchObject({ kind: "blind-spot", pointOfNoReturn: null, certified: true });
    expect(await blind(["states-gold"])).toMatchObject({ earliest: { step: 1 }, certified: false });
  });

  it("certifies no blind spot after a fix that is cleared and yet shown to help", async () => {
    const script = { curve: dropAt(-1, 4), proposals: { 0: [fix("a")], 1: [fix("b")] }, fixed: { a: 0.25, b: 0.9 } };
    const finding = await search(scripted({ ...script, seed: 7 }), method({ search: name, minEffect: 0.5 }));
    expect(finding.steps[0]).toMatchObject({ verdict: "not-decisive", interval: [0.01, 0.52] });
    expect(finding).toMatchObject({ earliest: { step: 1 }, open: [expect.stringContaining("A fix helps at step 0")] });
  });

  it("names no point of no return that replays returned from", async () => {
    const finding = await label({ curve: [0.9, 0.9, 0.3, 0.2, 0.1, 0], seed: 19 });
    expect(finding).toMatchObject({ earliest: { step: 1 }, pointOfNoReturn: null });
  });

  it("does not blame a decision for the luck of the tool after it", async () => {
    const kept = (id: string) => (id.startsWith("3/keep") ? { outcome: "success" as const } : undefined);
    const finding = await label({ curve: dropAt(4, 12), notEditable: [4], intercept: kept, ...lateRescue });
    expect(finding.steps[3].verdict).not.toBe("decisive");
    expect(finding.certified).toBe(false);
  });

  it("withholds the certificate of a late slip from a low plateau", async () => {
    const finding = await label({ curve: [0.27, ...dropAt(8, 11, 0.2)], ...lateRescue });
    expect(finding).toMatchObject({ certified: false });
    expect(finding.open).not.toEqual([]);
  });

  it("does not certify when restarts keep erring", async () => {
    const finding = await label({
      curve: dropAt(9, 12, 0.6),
      intercept: (id) => (id.startsWith("0/retake") ? { outcome: "error" } : undefined),
    });
    expect(finding).toMatchObject({ earliest: { step: 9 }, certified: false, curveCheck: { result: "undecided" } });
    expect(finding.curveCheck?.treated.trials).toBeLessThan(20);
  });

  it("labels nothing if an unedited replay from the end succeeds", async () => {
    const subject = scripted({ curve: [0.9, 0, 1] });
    expect(await search(subject, method({ search: name }))).toMatchObject({ earliest: null, certified: false });
    expect(subject.asked).toEqual(["1/keep/0"]);
  });
});

describe("trouble that is not the team's doing", () => {
  const label = (script: Partial<Script>) => search(scripted({ curve: dropAt(3, 8, 0.8), ...script }), method());

  it.each([
    ["before the slip, which may have left the team guessing", [1], true],
    ["at the slip", [3], true],
    ["after the run was lost", [6], false],
  ])("%s: hindered is %s", async (_, doubted, hindered) => {
    const finding = await label({ doubted });
    expect([finding.earliest?.step, finding.hindered ?? false, finding.certified]).toEqual([3, hindered, !hindered]);
  });

  it("costs no label if the team was still sure to succeed after it", async () => {
    expect(await label({ curve: dropAt(3, 8), doubted: [1] })).toMatchObject({
      earliest: { step: 3 },
      certified: true,
    });
  });

  it("hinders a label if the tool after the slip met it, or a later fall did", async () => {
    expect((await label({ curve: dropAt(3, 8), notEditable: [4], doubted: [4] })).hindered).toBe(true);
    expect((await label({ curve: [1, 1, 0.5, 0.5, 0], doubted: [3] })).hindered).toBe(true);
  });

  it("blames no step whose control replays all fail in trouble", async () => {
    const finding = await label({ intercept: (id) => (id.startsWith("3/keep") ? { doubted: true } : undefined) });
    expect(finding).toMatchObject({ earliest: null, hindered: true, certified: false });
  });

  it("certifies a label that holds even if each troubled replay would have succeeded", async () => {
    const finding = await label({ intercept: (id) => (id.endsWith("5") ? { doubted: true } : undefined) });
    expect(finding).toMatchObject({ earliest: { step: 3 }, certified: true });
    expect(finding.steps[3].control.unknown).toContain("3/keep/5");
  });
});
