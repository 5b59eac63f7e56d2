import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { findSystem } from "../../src/cli/systems.js";
import { replay } from "../../src/runs/replay.js";
import { pruneStore } from "../../src/store/prune.js";
import { readLogFiles } from "../../src/viewer/data/logs.js";
import { writeReport } from "../../src/viewer/report.js";
import { lacksSandbox, project, shellModel } from "../drivers/program/support.js";
import { lacksChromium } from "../support/chromium.js";
import { httpError } from "../support/mock-endpoint.js";
import { scratchFolder } from "../support/scratch.js";
import { FIX, failedRelay, gate, lastingJob, serveViewer, suiteBrowser, writeLog } from "./support.js";

const MARKUP = ` </script><script>window.ran = 1</script><!--<script> <img src="/picture" onerror="window.ran = 1"> $& ${"W".repeat(150)}`;

/** Intervals, axis text and diffs that are cut off, or too small to read. It runs in the page. */
function unreadable() {
  return [...document.querySelectorAll(".spread, .tick, .axis, .heat tfoot th, .diff")]
    .filter((element) => {
      const isCut =
        element instanceof HTMLElement &&
        (element.scrollWidth > element.clientWidth + 1 || element.scrollHeight > element.clientHeight + 1);
      const size = Number.parseFloat(getComputedStyle(element).fontSize) * (element.getScreenCTM?.().a ?? 1);
      return element.textContent !== "" && (isCut || size < 10.5);
    })
    .map((element) => element.textContent);
}

describe.skipIf(lacksChromium())("the page in Chromium", () => {
  const open = suiteBrowser();

  /** The editor of the failed step, on a new store. */
  async function editing(relayOptions = {}) {
    const relay = await failedRelay(relayOptions);
    const opened = await open(`${await relay.serve()}#/runs/${relay.id}?step=2`);
    const { page } = opened;
    await page.getByRole("button", { name: "Edit and replay" }).click();
    const [text, samples] = [page.getByRole("textbox"), page.getByLabel("Replays")];
    const press = (name: string) => page.getByRole("button", { name }).click();
    return { ...relay, ...opened, text, samples, press };
  }

  it("replays an edit while the user looks elsewhere, then tests it against its control", async () => {
    const { model, page, shows, complaints, text, samples, press } = await editing();
    await shows(".title", "failure");
    await text.fill(FIX.text);
    await samples.fill("3");
    await shows(".price", "6 model calls");
    expect(model.calls).toBe(4);

    // The last call waits, so the first two results must arrive before the end.
    const last = gate();
    onTestFinished(last.open);
    model.hold = async () => (model.calls === 10 ? last.hold() : undefined);
    await press("Replay from step 2");
    await shows(".results", "2 of 3 replays finished");
    await page.locator(".results a").first().focus();
    await page.evaluate(() => scrollTo(0, 200));
    await page.keyboard.press("Enter");
    await shows(".pair.head", /Original.*failure.*24.*Replay.*success.*42/);
    expect(await page.locator(".diff mark").allTextContents()).toEqual(["24", "42"]);
    await page.reload();
    await shows(".jobs", /2 of 3 replays finished.*Stop/);
    last.open();
    await shows(".jobs", /3 of 3 succeeded.*Spent 6 model calls/);

    await page.goBack();
    expect(await text.inputValue()).toBe(FIX.text);
    await shows(".results", "3 of 3 succeeded");
    await shows(".tabs", "Branches (3)");
    expect(await page.evaluate(() => scrollY)).toBeGreaterThanOrEqual(200);
    await press("Test this edit against its control");
    await shows(".approval .price", "model calls");
    expect(model.calls).toBe(10);
    await press("Start");
    await shows(".control-test", /Against its control.*decisive.*With the fix100%.*As it was0%/);
    await shows(".finding", /A decisive step: step 2.*Not certified\. Nothing was tested at step 0/);
    await shows(".labelling", /This failure is not labelled.*Label this run/);
    expect(complaints).toEqual([]);
  });

  it("labels a run, showing the price first and the curve as it fills in", async () => {
    const { id, model, serve } = await failedRelay({ budget: { maxCalls: 5000 } });
    const { page, shows, complaints } = await open(`${await serve()}#/runs/${id}?step=4`);
    await shows(".labelling", "This failure is not labelled");
    await page.keyboard.press("e");
    expect(page.url()).toContain("step=4");
    await page.getByRole("button", { name: "Label this run" }).click();
    await shows(".price", /model calls.*likely [\d,]+ to [\d,]+ calls.*5,000 of --max-calls 5,000 left/);
    expect(model.calls).toBe(4);

    // A fix is asked for only once the curve has blamed its step.
    const fix = gate();
    onTestFinished(fix.open);
    model.hold = async (prompt) => (prompt.startsWith("You review") ? fix.hold() : undefined);
    await page.getByRole("button", { name: "Start" }).dblclick();
    await page.locator(".lanes-scroller .mark.decisive").waitFor();
    expect(await page.locator(".lanes-scroller .kept .dot").count()).toBeGreaterThan(1);
    await shows(".jobs", /Label of run.*replays finished….*Stop/);
    expect(await page.locator(".finding").count()).toBe(0);
    expect(await page.getByRole("button", { name: "Stop" }).count()).toBe(1);
    fix.open();
    await shows(
      ".finding",
      /Earliest error: step 2, Runner1.*A slip.*Certified: replays rule out.*survived: step 0.*point of no return: step 2.*Resolution/,
    );
    await page.locator(".labelling").waitFor({ state: "detached" });
    await page.keyboard.press("b");
    await shows(".tree", /The baselines change nothing.*Fix by the critic/);
    await page.keyboard.press("e");
    await shows(".detail h2", "Step 2");
    expect(complaints).toEqual([]);
  });

  it("tries again after an endpoint has refused, and after a stop while it hung", async () => {
    const { model, shows, text, samples, press } = await editing({ overHttp: true });
    await text.fill(FIX.text);
    const recovers = async (replays: number) => {
      model.hold = async () => undefined;
      await press("Replay from step 2");
      await shows(".results", `${replays} of ${replays} succeeded`);
    };
    for (const [replays, status] of [404, 401].entries()) {
      model.hold = async () => httpError(status, `Refused with ${status}.`);
      await samples.fill(`${replays + 1}`);
      await press("Replay from step 2");
      await shows(".results .notice", `${status}`);
      await recovers(replays + 1);
    }
    const before = model.calls;
    model.hold = async () => ({ breaks: "hang" });
    await samples.fill("3");
    await press("Replay from step 2");
    await vi.waitUntil(() => model.calls > before, 30_000);
    await press("Stop");
    await recovers(3);
  });

  it("keeps two tabs' edits apart, and says of each job that the budget ran out", async () => {
    const { model, page, shows, text, samples, press } = await editing({ budget: { maxCalls: 3 } });
    const other = await open(page.url());
    const { open: release, hold } = gate();
    onTestFinished(release);
    model.hold = hold;
    await text.fill(FIX.text);
    await samples.fill("2");
    await shows(".price", "more than the budget has left");
    await press("Replay from step 2");
    await other.page.getByRole("button", { name: "Edit and replay" }).click();
    await other.page.getByRole("button", { name: "Replay from step 2" }).click();
    await shows(".jobs", "Waiting for the job before it");
    await shows(".results", "0 of 2 replays finished");
    release();
    await other.shows(".jobs", /budget ran out.*Spent 3 model calls.*budget ran out.*Spent 0 model calls/);
  });

  it("starts no text but the one that Ctrl+Enter was pressed on", async () => {
    const { model, page, shows, text } = await editing();
    const { open: release, hold } = gate();
    await page.route("**/api/plan", (route) => hold().then(() => route.continue()));
    await text.fill("figure=4");
    await text.press("Control+Enter");
    await text.fill("figure=42 and");
    release();
    await shows(".editor .diff", "figure=42 and");
    await text.fill("figure=42 and more");
    await shows(".editor .diff", "and more");
    expect([await page.locator(".jobs").count(), model.calls]).toEqual([0, 4]);
  });

  it("claims no more of an uncertified label than it shows, and links no pruned replay", async () => {
    const { job, id, model, label, serve } = await failedRelay();
    model.hold = async (prompt) => (prompt.startsWith("Pass") ? `figure=24 (${model.calls})` : undefined);
    await label({ maxSamples: 30 });
    await pruneStore(
      job.store,
      { runs: [], replays: true, labels: false },
      { signal: job.signal, approve: async () => true },
    );
    const { page, shows } = await open(`${await serve()}#/runs/${id}?step=2`);
    await shows(".finding", /Not certified\..*C\(τ\) ⊇ \{\}/);
    await shows(".labelling", /no certified label.*Label this run/);
    await page.keyboard.press("r");
    await page.getByRole("button", { name: "Replay from step 2" }).click();
    await shows(".results", "0 of 10 succeeded");
    expect(await page.locator('.results [title$="(pruned)"]:not([href])').count()).toBeGreaterThan(0);
  });

  it.skipIf(lacksSandbox())("shows a program's tool calls and results, and replays an edit of one", async () => {
    const { store, record } = await project({ model: shellModel(() => "expr 6 + 7") });
    const { id } = await record();
    const options = { store, findSystem };
    const url = await serveViewer(await lastingJob(options), options);
    const { page, shows } = await open(`${url}#/runs/${id}?step=1`);
    await shows(".outline [aria-current]", /Worker.*Calls shell with.*expr 6 \+ 7/);
    await shows(".detail", /Worker \(result of shell\)13/);
    await page.keyboard.press("r");
    await page.getByLabel("toolCalls 0 name").fill("shel");
    await shows(".editor > .check", /toolCalls\.0\.name.*shell/);
    await shows(".editor .action", /toolCalls0name/);
    await page.getByLabel("toolCalls 0 name").fill("shell");
    await page.getByLabel("arguments script").fill("expr 6 '*' 7 # pears: all");
    await page.getByLabel("Replays").fill("1");
    await page.keyboard.press("Control+Enter");
    await shows(".results", "1 of 1 succeeded");
  });

  it("takes text as it is typed, checks the count at its field, and starts on Ctrl+Enter", async () => {
    const { job, id, page, shows, text, samples, press } = await editing();
    await samples.fill("1");
    const typed = ["Read section #3", "29", "So: figure=7\n- 'so'"];
    for (const [index, words] of typed.entries()) {
      await text.fill(words);
      await (index === 1 ? samples : text).press("Control+Enter");
      await shows(".tabs", `Branches (${index + 1})`);
    }
    const taken = job.store.runs.list(id).map(({ fork }) => fork.intervention.action.text);
    expect(taken.sort()).toEqual(typed.toSorted());
    await shows(".results", "1 failure ended: answered");

    const replay = page.getByRole("button", { name: "Replay from step 2" });
    for (const count of ["0", "1001", "2.5", ""]) {
      await samples.fill(count);
      await shows(".controls", "Give a whole number from 1 to 1,000.");
      expect(await replay.isDisabled()).toBe(true);
    }
    await press("Add or remove fields");
    await text.fill("text: a");
    await shows(".editor > .check", "This is not JSON");
    await text.fill('{"text": 42}');
    await shows(".editor > .check", "expected string");
  });

  it("keeps a draft over a reload and under a fix, and brings what is asked for into view", async () => {
    const { id, label, serve } = await failedRelay({ extra: "\nA line.".repeat(150) });
    await label({ corrector: "critic", search: "earliest" });
    const { page, shows } = await open(`${await serve()}#/runs/${id}`, { viewport: { width: 1000, height: 500 } });
    const press = (name: string) => page.getByRole("button", { name }).first().click();
    const isInView = (selector: string) =>
      page.locator(selector).evaluate((element) => {
        const { top, bottom } = element.getBoundingClientRect();
        return top >= 0 && bottom <= innerHeight;
      });
    const text = page.getByRole("textbox");
    await press("Edit and replay");
    await text.fill("My own");
    await page.reload();
    expect(await text.inputValue()).toBe("My own");
    await press("Open in the editor");
    await expect.poll(() => text.inputValue()).toContain("figure=42");
    expect(await isInView(".editor textarea")).toBe(true);
    await press("go back to your own edit");
    await expect.poll(() => text.inputValue()).toBe("My own");
    await page.keyboard.press("Escape");

    for (const [key, step] of [
      ["e", 2],
      ["k", 1],
      ["e", 2],
    ]) {
      await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
      await page.keyboard.press(key);
      await shows(".detail h2", `Step ${step}`);
      expect(await isInView(".detail h2"), key).toBe(true);
    }
  });

  it("finds runs by agent and replays by id, and goes back to a list as it was", async () => {
    const { job, id, serve } = await failedRelay();
    const [{ id: replayId }] = (await replay(job, { run: id, step: 2, action: FIX, samples: 1 })).runs;
    const run = job.store.runs.load(id);
    for (let copy = 0; copy < 40; copy++) job.store.runs.save({ ...run, id: `f${copy}f` });
    const { page, shows } = await open(await serve());
    const search = page.getByRole("searchbox");
    await search.fill(replayId.slice(0, 8));
    await shows("tbody", /^Pass on.*a replay.*success$/);
    await search.fill("Nobody");
    await shows("main", "No run matches");
    await search.fill("anchor");
    await shows(".pages", "41 runs");
    await page.keyboard.press("Escape");
    expect(await search.inputValue()).toBe("anchor");

    const place = () => page.evaluate(() => [location.hash, scrollY, document.activeElement.getAttribute("href")]);
    const row = page.locator("tbody a").nth(30);
    await row.focus();
    const left = await place();
    expect(left[1]).toBeGreaterThan(500);
    for (const back of [() => page.goBack(), () => page.keyboard.press("u")]) {
      await page.keyboard.press("Enter");
      await shows(".detail h2", "Step 0");
      await back();
      await row.waitFor();
      expect(await place()).toEqual(left);
    }
    await expect.poll(() => search.inputValue()).toBe("anchor");
  });

  it("filters runs, links to steps and follows the keyboard", async () => {
    const { id, label, record, serve } = await failedRelay();
    await label();
    await record({ id: "other", question: "Ferry figure=7", gold: "7" });
    const { page, shows } = await open(await serve());
    await shows(".pages", "2 runs");
    await page.keyboard.press("/");
    await page.keyboard.type("FERRY");
    await shows(".pages", /^1 run/);
    await shows("tbody", "success");
    await page.getByRole("searchbox").fill("");
    await page.getByLabel("blamed agent").selectOption("Runner1");
    await shows("tbody", /^Pass on.*certified$/);
    await page.keyboard.press("Escape");
    await page.keyboard.press("j");
    await page.keyboard.press("Enter");

    await shows(".finding", /Earliest error: step 2, Runner1.*C\(τ\) = \{\(Runner1, 2\)\}/);
    await shows(".detail h2", "Step 2");
    expect(await page.locator(".lanes-scroller .mark.decisive").count()).toBe(1);
    expect(await page.locator(".lanes-scroller .kept .dot").count()).toBeGreaterThan(1);
    await page.keyboard.press("j");
    await shows(".detail", "nothing to edit");
    expect(page.url()).toContain(`#/runs/${id}?step=3`);
    await page.reload();
    await shows(".detail h2", "Step 3: Clerk");
    await page.keyboard.press("e");
    await shows(".detail h2", "Step 2");
    await page.keyboard.press("b");
    await shows(".tree", /Step 2 Runner1Turn retaken ?(\d+) of \1 succeeded.*Original action ?0 of/);

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.keyboard.press("t");
    await page.reload();
    expect(await background()).not.toBe(light);
  });

  it.each(["server", "report"])("shows markup as text in every view of the %s, on a narrow screen", async (kind) => {
    const { job, id, label, serve } = await failedRelay({ extra: MARKUP });
    await label({ search: "earliest" });
    const logs = scratchFolder();
    const long = `${"A long page. ".repeat(25_000)}The end.`;
    writeLog(logs, "1.json", [long, MARKUP], { question: MARKUP, mistake_agent: MARKUP, mistake_reason: MARKUP });
    const predictions = [join(scratchFolder(), "judge.txt")];
    writeFileSync(predictions[0], "Prediction for 1.json:\nAgent Name: Checker\nStep Number: 1\n");
    const report = async () => {
      const files = await readLogFiles(logs, predictions);
      const written = await writeReport(job, { runs: [id], output: join(scratchFolder(), "report.html"), files });
      return pathToFileURL(written.report).href;
    };
    const url = kind === "server" ? await serve({ logs, predictions }) : await report();
    const { page, shows, requests, complaints } = await open(url, { viewport: { width: 375, height: 800 } });
    const showsInertly = async (selector: string) => {
      await shows(selector, '</script><script>window.ran = 1</script><!--<script> <img src="/picture"');
      const state = await page.evaluate(() => ({
        ran: "ran" in window,
        elements: document.querySelectorAll("#app img, #app script").length,
        overflow: document.documentElement.scrollWidth - innerWidth,
      }));
      expect(state, selector).toEqual({ ran: false, elements: 0, overflow: 0 });
    };

    await showsInertly("tbody");
    await page.goto(`${url}#/runs/${id.slice(0, 8)}?step=2`);
    await showsInertly(".detail .entry");
    expect(await page.getByRole("button", { name: "Edit and replay" }).count()).toBe(kind === "server" ? 1 : 0);
    await shows(".finding .spread", "95% interval");
    expect(await page.evaluate(unreadable)).toEqual([]);
    await page.getByRole("link", { name: "See a replay" }).first().click();
    await showsInertly(".compare .diff");
    await page.getByRole("link", { name: "Steps", exact: true }).click();
    await shows(".detail h2", "Step 2");
    await page.keyboard.press("e");
    await page.locator(".outline li").first().click();
    await shows(".detail", /Step 0.*What it saw.*Pass on figure=42/s);

    await page.getByRole("link", { name: "Logs" }).click();
    await shows("tbody", "agent-not-speaker");
    await showsInertly("tbody");
    await page.locator("tbody a").click();
    await showsInertly(".detail");
    await page.keyboard.press("k");
    await page.getByRole("button", { name: "Show all 325,008 characters" }).click();
    await shows(".detail", "The end.");
    await page.getByRole("link", { name: "Dataset" }).click();
    await showsInertly(".heat");
    await shows(".scores tr", /judge\.txt0\.0%0\.0 to [\d.]+100\.0%[\d.]+ to 100\.0/);
    expect(await page.evaluate(unreadable)).toEqual([]);

    expect(requests.filter((asked) => asked !== url && !asked.startsWith(`${url}api/`))).toEqual([]);
    expect(complaints).toEqual([]);
    const scriptRuns = () => {
      try {
        document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = 1" }));
      } catch {}
      return "ran" in window;
    };
    expect(await page.evaluate(scriptRuns), "the policy is in force").toBe(false);
  });
});
