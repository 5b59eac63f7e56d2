import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createAuthority } from "../../../src/drivers/program/certificates.js";
import { spawnButfor } from "../../support/cli.js";
import { scratchFolder } from "../../support/scratch.js";
import { reply, startSite } from "../../world/web/site.js";
import { lacksSandbox, lastOf, PYTHON, project, running, shellModel, TASK, writeFiles } from "./support.js";

const FETCH = `
import urllib.request, urllib.error
def fetch(url):
    try: return urllib.request.urlopen(url).read().decode()
    except urllib.error.HTTPError as error: return f"status {error.code}"
print(ask("Reader", fetch(ask("Chooser", "Where?"))))`;
const choosing = (url: string) => (request) => (lastOf(request) === "Where?" ? url : lastOf(request));

describe.skipIf(lacksSandbox())("a program's sandbox", () => {
  it("shows it no key, no task file, no store, and no way to the model but the proxy", async () => {
    vi.stubEnv("OPENAI_API_KEY", "sk-real-0123456789");
    const { record, folder, store, endpoint } = await project({
      source: `
import socket
folder, store, port = json.loads(ask("A", "Where?"))
reached = socket.socket().connect_ex(("127.0.0.1", port)) == 0
print(json.dumps([os.path.exists(folder), os.path.exists(store), reached, os.environ["OPENAI_API_KEY"], sorted(os.listdir())]))`,
      model: () => JSON.stringify([folder, store, Number(new URL(endpoint.url).port)]),
    });
    expect(JSON.parse((await record()).answer)).toEqual([
      false,
      false,
      false,
      "sk-butfor",
      [".question", "team.py", "tiny.py"],
    ]);
  });

  it.each([
    ["bubblewrap", {}],
    ["bubblewrap", { importOnce: true }],
    ["host", {}],
  ])("gives each run fresh folders at one path, and lets nothing outlive it: %s %j", async (sandbox, spec) => {
    const temporary = scratchFolder();
    const marker = `${600 + Math.random()}`;
    const script = `cat mark ~/mark $TMPDIR/mark 2>/dev/null; echo x | tee mark ~/mark > $TMPDIR/mark
setsid sleep ${marker} >/dev/null 2>&1 &
echo $(pwd) $(stat -c %Y team.py) $(python3 -c 'import random, tempfile; print(hash("a"), random.random(), tempfile.mkdtemp())')`;
    const { record, json, stored } = await project({ spec, model: shellModel(() => script) });
    vi.stubEnv("TMPDIR", temporary);
    onTestFinished(() => void vi.unstubAllEnvs());
    const run = await record("--sandbox", sandbox);
    expect(run.answer).toMatch(/^\/butfor\/work 1735689600 /);
    expect(run.stderr.includes("done again in each replay")).toBe(sandbox === "host");
    const { runs } = await json("replay", run.id, "--step", 0, "--samples", 3, "-j", 1);
    for (const { id } of runs) expect(stored(id).steps[1].log[1]).toEqual(run.steps[1].log[1]);
    expect(running(marker)).toEqual([]);
    expect(readdirSync(temporary)).toEqual([]);
  });

  it("shows a mount read-only, and passes on a key without storing it", async () => {
    vi.stubEnv("SEARCH_KEY", "found-0123456789");
    const spec = { mounts: ["index"], files: ["index"], env: { SEARCH_KEY: null } };
    const model = shellModel(
      () => "echo $(cat index/n; touch index/n 2>/dev/null || echo locked) $SEARCH_KEY $(echo $SEARCH_KEY | wc -L)",
    );
    const { record } = await project({ spec, model, files: { "index/n": "42\n" } });
    const run = await record();
    expect(run.answer).toBe("42 locked [key] 16");
    expect(JSON.stringify(run)).not.toContain("found-0123456789");
  });

  describe("with gold answers in the program's Python environment", () => {
    const tasks = JSON.stringify({ ...TASK, id: "any" });

    /** `kit` is installed in place, and `built` from a folder. */
    async function installed() {
      const home = scratchFolder();
      execFileSync(PYTHON, ["-m", "venv", "--without-pip", join(home, "env")]);
      const site = join("env/lib", readdirSync(join(home, "env/lib"))[0], "site-packages");
      writeFiles(home, {
        "project/kit/__init__.py": "",
        [`${site}/kit.pth`]: join(home, "project"),
        [`${site}/built-1.dist-info/direct_url.json`]: "{}",
        [`${site}/built-1.dist-info/RECORD`]: "built/__init__.py,,\n../../../bin/built,,\n",
      });
      const spec = { command: [join(home, "env/bin/python"), "team.py", "{question}"] };
      const at = (path: string) => join(home, path.replace("SITE", site));
      const put = (path: string) => writeFiles("/", { [at(path)]: tasks });
      return { at, put, ...(await project({ spec, source: 'import kit\nprint(ask("A", "41"))' })) };
    }

    it.each([
      ["project/kit/data/tasks.jsonl", true, /shows .*kit, so agents could read .*tasks\.jsonl/],
      ["SITE/other/tasks.jsonl", true, /shows .*lib, so agents could read/],
      ["project/kit/data/copy.json", false, /copy\.json holds a task's question/],
      ["SITE/built/copy.json", false, /copy\.json holds a task's question/],
    ])("refuses %s before any call", async (path, isNamed, message) => {
      const { at, put, run, named, endpoint } = await installed();
      put(path);
      const result = await run("record", ...named, ...(isNamed ? ["--tasks", at(path)] : []));
      expect([result, endpoint.requests]).toMatchObject([{ code: 2, stderr: expect.stringMatching(message) }, []]);
    });

    it("runs with tasks beside the package, and refuses a replay once a copy is inside", async () => {
      const { put, record, replay } = await installed();
      put("project/tasks.jsonl");
      const run = await record();
      expect(run.answer).toBe("41");
      put("project/kit/tasks.jsonl");
      await expect(replay(run.id, 0)).rejects.toThrow("holds a task's question");
    });

    it("refuses a store that is reached through a link", async () => {
      const { at, put, store, run, named } = await installed();
      put("project/kit/runs/notes");
      rmSync(store, { recursive: true, force: true });
      symlinkSync(at("project/kit/runs"), store);
      expect((await run("record", ...named)).stderr).toMatch(/could read the answers in .*store\.db/);
    });

    it("refuses a task file that a built-in team's code could read", async () => {
      const { at, put, run, given } = await installed();
      put("SITE/tasks.jsonl");
      vi.stubEnv("PATH", `${at("env/bin")}:${process.env.PATH}`);
      onTestFinished(() => void vi.unstubAllEnvs());
      const flags = ["--system", "magentic-one", "--sandbox", "bubblewrap", "--tasks", at("SITE/tasks.jsonl")];
      expect((await run("record", ...given, ...flags)).stderr).toMatch(/could read the answers in .*tasks\.jsonl/);
    });
  });

  it("needs --sandbox host without bubblewrap, and says what that means", async () => {
    const { run, named } = await project();
    vi.stubEnv("PATH", scratchFolder());
    onTestFinished(() => void vi.unstubAllEnvs());
    const { code, stderr } = await run("record", ...named);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/needs bubblewrap.*--sandbox host.*hundreds of replays/)]);
  });

  it("imports libraries once, and the program's own modules each time", async () => {
    const source = `print(ask("A", "Go"), "colorsys" in sys.modules, os.environ["BUTFOR_QUESTION"] == __import__("own").SEEN)\nimport colorsys`;
    const tasks = ["a", "b", "c", "d"].map((id) => ({ id, question: id, answer: "42" }));
    const files = { "own.py": 'import os\nSEEN = os.environ["BUTFOR_QUESTION"]' };
    const { json, named } = await project({ source, tasks, files, spec: { importOnce: true, files: ["own.py"] } });
    const { runs } = await json("record", ...named, "-j", 1);
    expect([runs[0].answer, runs[3].answer]).toEqual(["Go False True", "Go True True"]);
  });

  it("freezes a page, so that the program forks after the site is shut down", async () => {
    const site = await startSite({ "/pears": "41" });
    const { record, replay } = await project({ source: FETCH, model: choosing(`${site.url}/pears`) });
    const run = await record("--web", "live", "--allow-host", site.host);
    expect(run).toMatchObject({ answer: "41", flags: [] });
    site.close();
    expect(await replay(run.id, 1, { content: "42" })).toMatchObject({ outcome: "success" });
    expect(await replay(run.id, 0)).toMatchObject({ answer: "41", decisions: 1 });
    expect(site.requests).toHaveLength(1);
  });

  it("guards addresses at every hop, and takes a site's outage for an error", async () => {
    const other = await startSite({ "/": "private" });
    const site = await startSite({ "/away": reply(302, { location: other.url }), "/down": reply(503, {}) });
    const { record, replay } = await project({ source: FETCH, model: choosing(`${site.url}/away`) });
    const run = await record("--web", "live", "--allow-host", site.host);
    expect(run).toMatchObject({ answer: "status 403", flags: ["blocked-page"] });
    expect(other.connections()).toBe(0);
    expect(await replay(run.id, 0, { content: `${site.url}/down` })).toMatchObject({ outcome: "error" });
  });

  it("keeps the outage of a part of a page, and flags it unless that is decoration", async () => {
    const site = await startSite({ "/down": reply(503, {}) });
    const source = `
import urllib.request
try: urllib.request.urlopen(urllib.request.Request("${site.url}/down", headers={"Sec-Fetch-Dest": ask("A", "image")}))
except OSError as error: print(error.code)`;
    const { record, replay } = await project({ source });
    const run = await record("--web", "live", "--allow-host", site.host);
    expect(run).toMatchObject({ answer: "502", flags: [] });
    expect(await replay(run.id, 0, { content: "script" })).toMatchObject({ answer: "502", flags: ["site-down"] });
  });

  it("takes it for an error if the program gives up on a page", async () => {
    const site = await startSite({ "/slow": () => {} });
    const source = `
import urllib.request
try: urllib.request.urlopen(ask("A", "${site.url}/slow"), timeout=0.5)
except OSError: print("unknown")`;
    const run = await (await project({ source })).record("--web", "live", "--allow-host", site.host);
    expect(run).toMatchObject({
      outcome: "error",
      stop: expect.stringContaining(`stopped waiting for ${site.url}/slow`),
    });
    expect(run.stderr).not.toContain("search engine");
  });

  it("freezes a live HTTPS page, if the site's certificate is valid", async () => {
    const authority = await createAuthority();
    const secureContext = authority.contextFor("localhost");
    const site = createServer({ SNICallback: (_, use) => use(null, secureContext) }, (_, response) =>
      response.end("42"),
    );
    await once(site.listen(0, "localhost"), "listening");
    onTestFinished(() => void site.close());
    const host = `localhost:${(site.address() as AddressInfo).port}`;
    const { replay, named, store, folder } = await project({
      source: FETCH,
      model: choosing(`https://${host}/pears`),
      files: { "ca.pem": authority.pem },
    });
    const live = ["--web", "live", "--allow-host", host];
    const env = { NODE_EXTRA_CA_CERTS: join(folder, "ca.pem") };
    const { stdout } = await spawnButfor(["record", ...named, ...live, "--store", store, "--json"], { env }).ended;
    const [run] = JSON.parse(stdout).runs;
    expect(run.outcome).toBe("success");
    const untrusted = await project({ source: FETCH, model: choosing(`https://${host}/pears`) });
    expect(await untrusted.record(...live)).toMatchObject({ answer: "status 403", flags: ["blocked-page"] });
    site.close();
    expect(await replay(run.id, 0)).toMatchObject({ answer: "42" });
  });

  it("reads HTTPS: offline it serves the task's pages, and flags a task that has none", async () => {
    const url = "https://pears.example/count";
    const task = { question: "How many?", answer: "42" };
    const paged = await project({
      source: FETCH,
      model: choosing(url),
      tasks: [{ ...task, pages: [{ url, title: "Pears", content: "42" }] }],
    });
    expect(await paged.record()).toMatchObject({ outcome: "success", flags: [] });
    const bare = await project({ source: FETCH, model: choosing(url), tasks: [task] });
    expect(await bare.record()).toMatchObject({ answer: "status 404", flags: ["missing-web"] });
  });
});
