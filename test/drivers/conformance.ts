import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { readRun } from "butfor";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { withJob } from "../../src/job/job.js";
import { checkRun, exchangesAt } from "../../src/replay/check.js";
import { checkedAction, choiceAt } from "../../src/replay/edit.js";
import { forkRun } from "../../src/replay/fork.js";
import { proveRecording } from "../../src/replay/prove.js";
import { type Restored, restore } from "../../src/replay/restore.js";
import type { System } from "../../src/replay/system.js";
import { label } from "../../src/runs/label.js";
import { decompress } from "../../src/store/stored-json.js";
import type { Run, SystemRef } from "../../src/trajectory/run.js";
import type { TaskInput } from "../../src/trajectory/task.js";
import { openEngine, scriptedModel, testEngine } from "../support/engine.js";
import { httpError, mockEndpoint } from "../support/mock-endpoint.js";
import { suiteFolder } from "../support/scratch.js";

const SCHEMA_AT_THE_END = /\n\nReply with one JSON object, and nothing else, .*JSON schema:\n\{.*\}$/;

type Edit = { step: number; action: unknown };

/** What the suite needs to know of a team. `errand.ts` has all but the system for a team that any driver can run. */
export interface Team {
  system(): System | Promise<System>;
  /** The team solves it by running code, which an edit can replace. It has a file. */
  codingTask: TaskInput;
  /** The fallible model sometimes fails the first. */
  tasks: TaskInput[];
  /** A careful one never slips. Both word their replies by the seed, and play critic and writer too. */
  model(kind: "careful" | "fallible"): BaseChatModel;
  /** The edit that makes the team's first program this shell script. */
  running(run: Run, script: string): Edit;
  /** An edit of the coding task's run, after which the team gives a wrong answer. */
  slip(run: Run): Edit;
  /** Whether a reply in prose is no valid action for it. */
  needsStructure: boolean;
  /** Opens a run by its name alone, for a driver that keeps prompts in the steps. */
  reader?(ref: SystemRef): System;
  /** What its driver cannot give, as the docs say. */
  lacks?: "frozen code"[];
}

const keep = { kind: "keep" } as const;
const retake = { kind: "retake" } as const;

/** Shows every prompt and seed to `watch` first. */
function watched(model: BaseChatModel, watch: (prompt: string, seed: number) => unknown) {
  const invoke = model.invoke.bind(model);
  model.invoke = async (messages, call) => {
    await watch(messages.map(({ text }) => text).join("\n"), call.seed);
    return invoke(messages, call);
  };
  return model;
}

/** The invariants of docs/architecture.md, seen only through the engine. */
export function conformance(name: string, team: Team) {
  describe(`${name} keeps the invariants`, () => {
    const folder = suiteFolder();
    const [task] = team.tasks;
    let system: System;
    let fallible: ReturnType<typeof openEngine>;
    let careful: ReturnType<typeof openEngine>;
    let recordings: Restored[];
    let coding: Restored;

    beforeAll(async () => {
      system = await team.system();
      fallible = openEngine({ system, model: team.model("fallible"), folder: folder() });
      careful = openEngine({ system, model: team.model("careful"), folder: folder() });
      const runs = await Promise.all(team.tasks.map((each) => fallible.record(each)));
      recordings = await Promise.all(runs.map((run) => restore(fallible, run)));
      coding = await restore(careful, await careful.record(team.codingTask));
    });
    afterAll(() => Promise.all([fallible.close(), careful.close()]));

    /** Checks a property at seeded choices of a recording and a step. */
    const atAnyStep = (property: (parent: Restored, step: number) => Promise<void>, numRuns = 20) =>
      fc.assert(
        fc.asyncProperty(fc.nat(recordings.length - 1), fc.nat(1000), (run, step) =>
          property(recordings[run], step % recordings[run].run.length),
        ),
        { seed: 7, numRuns },
      );

    const inJob = (store: string, model, work, options = {}) =>
      withJob({ store, findSystem: async () => system, findModel: () => model, ...options }, work);

    function edited(parent: Restored, { step, action }: Edit, sample = 0) {
      const intervention = { kind: "replace", action: checkedAction(parent, step, action) } as const;
      return forkRun(careful, parent, { step, intervention, sample });
    }

    /** Has the team run a script, and gives what a model was then told that it printed. */
    async function printedBy(parent: Restored, script: string, sample = 0) {
      const branch = await edited(parent, team.running(parent.run, `echo "OUT"":" $(${script}) ":END"`), sample);
      const later = branch.steps.slice(branch.fork.step + 1);
      const sent = await Promise.all(later.map(({ step }) => exchangesAt(careful, branch, step)));
      return { branch, printed: /OUT: (.*?) :END/.exec(JSON.stringify(sent))?.[1] };
    }

    it("an edit replaces the action, and the observation is then made for real", async () => {
      const { branch, printed } = await printedBy(coding, "expr 6 \\* 7");
      const { step, intervention } = branch.fork;
      expect(printed).toBe("42");
      expect(branch.steps[step].action).toEqual(intervention.action);
      expect(branch.steps.slice(0, step)).toEqual(coding.run.steps.slice(0, step));
    });

    it("the recorded action is a valid edit, and a step without a decision takes none", () =>
      atAnyStep(async (parent, step) => {
        const { editable, action } = parent.run.steps[step];
        if (editable) expect(checkedAction(parent, step, action)).toEqual(action);
        else expect(() => checkedAction(parent, step, action)).toThrow("not editable");
      }));

    it("a fork with the original action and the recording's seed reproduces the original", async () => {
      const empty = testEngine({ system, model: team.model("fallible") });
      for (const each of team.tasks) await empty.record(each);
      // With a journal that forgets, the model is really asked again.
      empty.store.journal.findCall = () => undefined;
      const essentials = ({ outcome, answer, steps }: Run) => [
        outcome,
        answer,
        steps.map(({ action, log, hash }) => [action, log, hash]),
      ];
      let sample = 0;
      await atAnyStep(async (parent, step) => {
        const paid = empty.models.cost().modelCalls;
        const branch = await forkRun(empty, parent, {
          step,
          intervention: keep,
          sample: sample++,
          seed: parent.run.seed,
        });
        expect(essentials(branch)).toEqual(essentials(parent.run));
        expect(empty.models.cost().modelCalls - paid).toBe(branch.usage.modelCalls);
      });
    });

    it("restoring uses no model and no tool, and brings back what each agent saw and how the run ended", async () => {
      const bare = { ...fallible, models: undefined, worlds: undefined };
      await atAnyStep(async ({ run }, step) => {
        const restored = await restore(bare, fallible.store.runs.load(run.id));
        expect(restored.ending()).toMatchObject({ stop: run.stop, answer: run.answer });
        if (!run.steps[step].editable) return;
        const { view } = choiceAt(restored, step);
        const [{ sent }] = await exchangesAt(fallible, run, step);
        expect(view.length).toBeGreaterThan(0);
        // The schema of the reply follows the view, or else ends its system message.
        const seen = sent.map((message) => ({ ...message, content: message.content.replace(SCHEMA_AT_THE_END, "") }));
        expect(seen.slice(0, view.length)).toEqual(view);
      });
    });

    it("a step that does not restore is named", () =>
      atAnyStep(async ({ run }, step) => {
        const recorded = run.steps[step];
        const update = { ...recorded.update, set: { ...recorded.update.set, planted: true } };
        const steps = run.steps.with(step, { ...recorded, update });
        await expect(restore(fallible, { ...run, steps })).rejects.toThrow(`step ${step} differs`);
      }));

    it("another job finds each recording and replay unchanged, and pays for none", async () => {
      const fork = { step: 1, intervention: retake, sample: 0 };
      const later = testEngine({ system, model: team.model("fallible"), folder: fallible.folder });
      for (const [index, parent] of recordings.entries()) {
        const branch = await forkRun(fallible, parent, fork);
        const restored = await restore(later, await later.record(team.tasks[index]));
        await proveRecording(later, restored);
        expect([restored.run.id, (await forkRun(later, restored, fork)).id]).toEqual([parent.run.id, branch.id]);
        expect(await checkRun(later, parent.run)).toEqual({ matches: true, difference: null });
        expect(await checkRun(later, branch)).toEqual({ matches: true, difference: null });
      }
      expect(later.models.cost().modelCalls).toBe(0);
    });

    it("a file written after step t is absent in a fork at t", async () => {
      const writing = await printedBy(coding, "touch late.txt; ls");
      expect(writing.printed).toContain("late.txt");
      const { printed } = await printedBy(await restore(careful, writing.branch), "ls");
      expect(printed).toContain(Object.keys(team.codingTask.files)[0]);
      expect(printed).not.toContain("late.txt");
    });

    it("parallel forks never see each other, or change their parent", async () => {
      const snapshot = () => {
        const views = coding.run.steps.map(({ step, editable }) => editable && choiceAt(coding, step).view);
        return JSON.stringify([coding.run, views, careful.store.runs.load(coding.run.id)]);
      };
      const before = snapshot();
      const files = ["mine-1", "mine-2", "mine-3", "mine-4"];
      const branches = await Promise.all(files.map((file) => printedBy(coding, `touch ${file}; ls`)));
      expect(branches.map(({ printed }) => printed.match(/mine-\d/g))).toEqual(files.map((file) => [file]));
      expect(snapshot()).toBe(before);
    });

    if (!team.lacks?.includes("frozen code")) {
      it("code gives every branch its first result", async () => {
        const script = "echo $RANDOM $(date +%s%N) $$";
        const branches = await Promise.all([0, 1, 2].map((sample) => printedBy(coding, script, sample)));
        expect(branches[0].printed).toMatch(/\d/);
        expect(new Set(branches.map(({ printed }) => printed)).size).toBe(1);
      });
    }

    it("samples share no seed, and none is a cached copy of another", async () => {
      const seeds = [];
      const engine = testEngine({ system, model: watched(team.model("fallible"), (_, seed) => seeds.push(seed)) });
      const parent = await restore(engine, await engine.record(task));
      const { step, action } = parent.run.steps.find(({ editable }) => editable);
      const forks = [keep, { kind: "replace", action } as const].flatMap((intervention) =>
        [0, 1, 2, 3].map((sample) => ({ step, intervention, sample })),
      );
      const branches = await Promise.all(forks.map((fork) => forkRun(engine, parent, fork)));
      expect(new Set(seeds).size).toBe([parent.run, ...branches].reduce((sum, { usage }) => sum + usage.modelCalls, 0));
      expect(new Set(branches.map(({ steps }) => JSON.stringify(steps.map((own) => own.action)))).size).toBe(8);
    });

    it("runs and labels depend on the seed, not on concurrency, timing or interruptions, and nothing is paid twice", async () => {
      const labelled = async (concurrency: number, model, maxCalls?: number) => {
        const engine = testEngine({ system, model, concurrency });
        let run = await engine.record(task);
        for (let repeat = 1; run.outcome === "success"; repeat++) run = await engine.record(task, { repeat });
        const request = { runs: [run.id], search: "earliest", maxSamples: 8 };
        for (let paid = 0; ; ) {
          const result = await inJob(engine.folder, model, (job) => label(job, request), { concurrency, maxCalls });
          paid += result.cost.modelCalls;
          if (result.complete) return { run, labels: result.labels, paid };
        }
      };
      const uneven = watched(team.model("fallible"), (_, seed) => new Promise((done) => setTimeout(done, seed % 3)));
      const steady = await labelled(1, team.model("fallible"));
      expect(steady.paid).toBeGreaterThan(6);
      expect(await labelled(16, uneven)).toEqual(steady);
      // A budget may cut a sample that was asked for ahead of need, which only makes the label cheaper.
      const interrupted = await labelled(16, uneven, Math.ceil(steady.paid / 3));
      expect(interrupted.labels).toEqual([{ ...steady.labels[0], usage: expect.anything() }]);
      expect(interrupted.paid).toBeLessThanOrEqual(steady.paid);
    });

    it("an outage is an error, which is never labelled and is tried again", async () => {
      const down = testEngine({ system, model: scriptedModel(() => Promise.reject(new TypeError("the model broke"))) });
      const erred = await down.record(task);
      expect(erred).toMatchObject({ outcome: "error", score: null });
      const model = team.model("careful");
      await expect(inJob(down.folder, model, (job) => label(job, { runs: [erred.id] }))).rejects.toThrow(
        /ended in an error/,
      );
      const up = testEngine({ system, model, folder: down.folder });
      expect(await up.record(task)).toMatchObject({ id: erred.id, outcome: "success" });
    });

    it("a wrong answer, or no valid action, is a failure", async () => {
      const prose = testEngine({ system, model: scriptedModel(() => "I would rather write prose.") });
      const stop = team.needsStructure ? "invalid-action" : expect.any(String);
      expect(await prose.record(task)).toMatchObject({ outcome: "failure", stop });
    });

    it("the gold answer reaches whoever names the suspects, and no agent, reviewer or writer", async () => {
      const prompts = [];
      const model = watched(team.model("fallible"), (prompt) => prompts.push(prompt));
      const engine = testEngine({ system, model });
      for (let repeat = 0; !prompts.some((prompt) => prompt.includes("<critique>")); repeat++) {
        expect(repeat).toBeLessThan(10);
        const run = await engine.record({ ...task, gold: "canary-7f3a" }, { repeat });
        await inJob(engine.folder, model, (job) => label(job, { runs: [run.id], maxSamples: 2 }));
      }
      const told = prompts.filter((prompt) => prompt.includes("canary-7f3a"));
      expect(told.length).toBeGreaterThan(0);
      expect(told.filter((prompt) => !prompt.startsWith("You trace where"))).toEqual([]);
    });

    it("a branch stores only its new steps, and what it sent can be shown", () =>
      atAnyStep(async (parent, step) => {
        const branch = await forkRun(fallible, parent, { step, intervention: retake, sample: 0 });
        const row = fallible.store.database.get("SELECT steps FROM runs WHERE id = ?", branch.id);
        expect(JSON.parse(String(decompress(row.steps, "steps")))).toEqual(branch.steps.slice(step));
        for (const { step: index, calls } of branch.steps.slice(step)) {
          expect((await exchangesAt(fallible, branch, index)).map(({ call }) => call.key)).toEqual(calls);
        }
      }, 8));

    it("no key is stored, even one that a server repeats in its error", async () => {
      const key = "sk-canary-0123456789abcdefghij";
      vi.stubEnv("OPENAI_API_KEY", key);
      onTestFinished(() => void vi.unstubAllEnvs());
      const { url, requests } = await mockEndpoint(["A first reply.", httpError(400, `Nothing for ${key}.`)]);
      const engine = testEngine({ system, model: team.model("careful") });
      const run = await engine.record(task, { settings: { model: { id: "openai:mock", baseUrl: url } } });
      expect(requests[0].headers.authorization).toContain(key);
      expect(run.stop).toContain("Nothing for");
      const files = readdirSync(engine.folder, { withFileTypes: true }).filter((file) => file.isFile());
      const stored = files.map((file) => readFileSync(join(engine.folder, file.name), "latin1"));
      expect([JSON.stringify(run), ...stored].filter((text) => text.includes(key))).toEqual([]);
    });

    it("a recording and its prompts are read without its system, a model or a world", async () => {
      const findSystem = async (ref) => team.reader?.(ref) ?? Promise.reject(new Error("The system was asked for."));
      const reader = { ...fallible, findSystem, models: undefined, worlds: undefined };
      const [{ run }] = recordings;
      expect((await readRun({ store: fallible.folder, run: run.id })).steps).toHaveLength(run.length);
      for (const { step, calls } of run.steps) expect(await exchangesAt(reader, run, step)).toHaveLength(calls.length);
    });

    it("the one search finds, from outcomes alone, the step at which a slip was planted", async () => {
      const planted = await edited(coding, team.slip(coding.run));
      expect([coding.run.outcome, planted.outcome]).toEqual(["success", "failure"]);
      const request = { runs: [planted.id], search: "earliest", corrector: "resample" };
      const { labels } = await inJob(careful.folder, team.model("careful"), (job) => label(job, request));
      const { step, agent } = planted.steps[planted.fork.step];
      expect(labels[0].earliest).toMatchObject({ step, agent });
    });
  });
}
