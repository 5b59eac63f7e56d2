import { request } from "node:http";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { scratchFolder } from "../support/scratch.js";
import { endOf, FIX, failedRelay, gate, lastingJob, planOf, post, replayed, serveViewer, startJob } from "./support.js";

function statusOf(url: string, method: string, headers: Record<string, string>, body?: object) {
  return new Promise((resolve, reject) => {
    request(url, { method, headers }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end(body && JSON.stringify(body));
  });
}

describe("the viewer's server", () => {
  it("answers only its own page, and a refused request spends nothing", async () => {
    const { id, model, serve } = await failedRelay();
    const url = await serve();
    const { origin, port, hostname } = new URL(url);
    expect(hostname).toBe("127.0.0.1");
    const edit = { request: { kind: "label", run: id }, approvedCalls: 1e6 };
    const recorded = model.calls;
    const foreign = [
      {},
      { Origin: "null" },
      { Origin: "http://other.example" },
      { Origin: `${origin}0` },
      { Origin: origin, "Sec-Fetch-Site": "cross-site" },
      { Host: `other.example:${port}`, Origin: `http://other.example:${port}` },
      { Host: `localhost.other.example:${port}`, Origin: `http://localhost.other.example:${port}` },
    ];
    for (const headers of foreign) expect(await statusOf(`${url}api/jobs`, "POST", headers, edit)).toBe(403);
    expect(await statusOf(url, "GET", { Host: `other.example:${port}` })).toBe(403);
    expect(await statusOf(`${url}api/runs`, "GET", { Origin: "http://other.example" })).toBe(403);
    expect(model.calls).toBe(recorded);
    expect(await statusOf(`${url}api/runs`, "GET", { Host: "localhost:8000" })).toBe(200);
    expect((await fetch(url)).headers.get("content-security-policy")).toMatch(
      /^default-src 'none'; script-src 'sha256-[^' ]+';.*frame-ancestors 'none'$/,
    );
  });

  it("explains bad requests", async () => {
    const { id, serve } = await failedRelay();
    const url = await serve();
    const edit = { kind: "replay", run: id, step: 2, action: FIX, samples: 1 };
    const cases = [
      [fetch(`${url}api/runs/ffff0`), 400, /no run "ffff0"/],
      [fetch(`${url}api/runs/${id}/steps/99`), 400, /no step 99/],
      [fetch(`${url}api/runs/${id}/steps/-1`), 400, /whole number/],
      [fetch(`${url}api/runs?page=x`), 400, /page/],
      [fetch(`${url}api/logs/none`), 400, /no log/],
      [fetch(`${url}package.json`), 404, /no such page/],
      [post(url, "plan", { ...edit, samples: 1001 }), 400, /samples/],
      [post(url, "plan", { ...edit, model: "other" }), 400, /model/],
      [post(url, "jobs", { request: edit }), 400, /approvedCalls/],
      [post(url, "jobs/none/stop", {}), 400, /no longer knows/],
    ] as const;
    for (const [asked, status, error] of cases) {
      const response = await asked;
      expect([response.status, (await response.json()).error]).toEqual([status, expect.stringMatching(error)]);
    }
  });

  it("checks an edit against its turn and prices it, without a call", async () => {
    const { id, model, serve } = await failedRelay();
    const url = await serve();
    const recorded = model.calls;
    const plan = (action: unknown, step = 2) => planOf(url, { kind: "replay", run: id, step, action, samples: 5 });
    expect(await plan(FIX)).toMatchObject({ problem: null, estimate: { modelCalls: 10, models: ["test"] } });
    expect(await plan({ text: "figure=24" })).toMatchObject({ problem: null, diff: [] });
    expect((await plan({ text: 42 })).problem).toMatch(/text: .*expected string/);
    expect((await plan({ ...FIX, txet: "a" })).problem).toMatch(/no field txet/);
    expect((await plan(FIX, 1)).problem).toMatch(/not editable/);
    const refused = await replayed(url, { run: id, step: 2, action: FIX, samples: 5 }, 9);
    expect(refused.problem).toMatch(/more than were approved/);
    expect(model.calls).toBe(recorded);
  });

  it("holds all jobs to one budget, also those asked for at once, and pays for nothing twice", async () => {
    const { id, model, serve } = await failedRelay({ budget: { maxCalls: 7 } });
    const url = await serve();
    const recorded = model.calls;
    const edit = { run: id, step: 2, action: FIX, samples: 2 };
    const both = await Promise.all([1, 2].map((samples) => replayed(url, { ...edit, samples })));
    expect(both).toMatchObject([1, 2].map((trials) => ({ problem: null, rate: { successes: trials, trials } })));
    expect(both[0].cost.modelCalls + both[1].cost.modelCalls).toBe(4);
    expect((await planOf(url, { kind: "replay", ...edit, samples: 4 })).budget).toEqual([
      { flag: "--max-calls", limit: 7, left: 3, needed: 4 },
    ]);
    const greedy = await Promise.all([0, 2].map((step) => replayed(url, { ...edit, step, samples: 10 })));
    expect(greedy).toMatchObject(Array(2).fill({ problem: expect.stringMatching(/budget/), rate: null }));
    expect(await replayed(url, edit)).toMatchObject({ problem: null, rate: { successes: 2 }, cost: { modelCalls: 0 } });
    expect(model.calls - recorded).toBe(7);
  });

  it("gives no interval at temperature 0", async () => {
    const { id, serve } = await failedRelay();
    const url = await serve({ choice: { temperature: 0 } });
    const { rate } = await replayed(url, { run: id, step: 2, action: FIX, samples: 3 });
    expect(rate).toEqual({ successes: 3, trials: 3, unknown: 0, interval: null });
  });

  it("stops a job, keeping the replies under way, and one that waits before it spends", async () => {
    const { id, model, serve } = await failedRelay();
    const url = await serve();
    const recorded = model.calls;
    const { open, hold } = gate();
    model.hold = hold;
    const edit = { kind: "replay", run: id, step: 2, action: FIX, samples: 200 };
    const [first, second] = [await startJob(url, edit), await startJob(url, { ...edit, step: 0 })];
    await vi.waitFor(() => expect(model.calls).toBe(recorded + 8), 30_000);
    expect(await startJob(url, { ...edit, run: id.slice(0, 8) }), "asked again, it is the same job").toBe(first);
    for (const job of [second, first]) await post(url, `jobs/${job}/stop`, {});
    open();
    expect(await endOf(url, first)).toMatchObject({
      problem: expect.stringMatching(/^Stopped/),
      cost: { modelCalls: 8 },
    });
    expect(await replayed(url, { ...edit, samples: 8 })).toMatchObject({ problem: null, cost: { modelCalls: 8 } });
    expect(model.calls - recorded).toBe(16);
  });

  it("makes the label that the command does", async () => {
    const { id, model, label, serve } = await failedRelay();
    const url = await serve();
    const ended = await endOf(url, await startJob(url, { kind: "label", run: id }));
    expect(ended).toMatchObject({ problem: null, cost: { modelCalls: model.calls - 4 } });
    expect(await label({ corrector: "critic" })).toMatchObject({ id: ended.label, earliest: { step: 2 } });
    expect(model.calls - 4).toBe(ended.cost.modelCalls);
  });

  it("contacts no server that only the store names, and says how to allow it", async () => {
    const { id, model, options } = await failedRelay({ overHttp: true });
    vi.stubEnv("BUTFOR_HOME", scratchFolder());
    onTestFinished(() => void vi.unstubAllEnvs());
    const url = await serveViewer(await lastingJob(options), options);
    const advice = /--trust http:\/\/127\.0\.0\.1/;
    for (const request of [{ kind: "label" }, { kind: "replay", step: 2, action: FIX, samples: 1 }]) {
      expect((await planOf(url, { run: id, ...request })).problem).toMatch(advice);
      expect((await endOf(url, await startJob(url, { run: id, ...request }))).problem).toMatch(advice);
    }
    expect(model.calls).toBe(4);
  });
});
