import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import fc from "fast-check";
import { strToU8, zipSync } from "fflate";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { NotFrozen } from "../../src/world/contracts.js";
import { makePdf } from "../support/documents.js";
import { testWorlds } from "./support.js";

const LIVE = { web: "live", allowHosts: ["127.0.0.1"] };
const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489", "hex");

function start(...args: Parameters<typeof testWorlds>) {
  const job = testWorlds(...args);
  onTestFinished(job.close);
  return job;
}

async function serve(listener: RequestListener) {
  const handle = vi.fn(listener);
  const server = createServer(handle);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, handle };
}

describe("the workspace", () => {
  test("is never changed in place, so a branch reaches neither parent nor sibling", () => {
    const job = start();
    const parent = job.open();
    parent.world.writeFile("a.txt", "parent");
    const workspace = Object.freeze(parent.workspace());
    const [left, right] = [job.open({ workspace }), job.open({ workspace })];
    left.world.writeFile("./sub/../a.txt", "left");
    left.world.writeFile("/workspace/b.txt", "left");
    expect(left.world.listFiles()).toEqual(["a.txt", "b.txt"]);
    expect(left.bytes("a.txt").toString()).toBe("left");
    expect(right.workspace()).toBe(workspace);
    expect(parent.bytes("a.txt").toString()).toBe("parent");
  });

  test.each(["../x", "/etc/x", "/workspace/../x", "/workspaces/x", "a\0b", "__proto__", "file/x", "x".repeat(300)])(
    "answers bad path number %# with a problem",
    async (path) => {
      const { world } = start().open();
      world.writeFile("file", "");
      expect(world.writeFile(path, "x")).toMatchObject({ ok: false });
      expect(await world.readDocument(path)).toMatchObject({ ok: false });
      expect(world.listFiles()).toEqual(["file"]);
    },
  );

  test("stays a tree of relative paths whatever is written", () => {
    const job = start();
    const path = fc.array(fc.constantFrom("a", "b", "..", ".", "", "workspace", "toString"), { maxLength: 4 });
    const property = fc.property(fc.array(path), (paths) => {
      const { world } = job.open();
      for (const names of paths) world.writeFile(names.join("/"), "x");
      const files = world.listFiles();
      for (const file of files) {
        expect(file).toMatch(/^\w+(\/\w+)*$/);
        expect(files.filter((other) => other.startsWith(`${file}/`))).toEqual([]);
      }
    });
    fc.assert(property, { seed: 1 });
  });

  test("lists folders, and does not flag a file that is merely absent", async () => {
    const step = start().open();
    for (const path of ["b.txt", "a/c.txt", "a/d/e.txt"]) step.world.writeFile(path, "x");
    expect(await step.world.readDocument(".")).toMatchObject({ text: "- a/\n- b.txt" });
    expect(await step.world.readDocument("a/")).toMatchObject({ text: "- a/c.txt\n- a/d/" });
    expect(await step.world.readDocument("constructor")).toMatchObject({ ok: false });
    expect(step.flags()).toEqual([]);
  });
});

describe("documents", () => {
  test("an archive is unpacked, also when served frozen, and overwrites nothing", async () => {
    const job = start();
    for (const step of [job.open(), job.another().open()]) {
      step.world.writeFile("data.zip", zipSync({ "in/a.txt": strToU8("inside") }));
      await step.world.readDocument("data.zip");
      expect(await step.world.readDocument("data.zip")).toMatchObject({
        text: expect.stringContaining("folder data/"),
      });
      expect(step.world.listFiles()).toEqual(["data.zip", "data/in/a.txt"]);
      step.world.writeFile("data/in/a.txt", "edited");
      await step.world.readDocument("data.zip");
      expect(["data", "data-2"].map((folder) => `${step.bytes(`${folder}/in/a.txt`)}`)).toEqual(["edited", "inside"]);
    }
  });

  test("an unreadable file is flagged every time", async () => {
    const job = start();
    for (const step of [job.open(), job.open()]) {
      step.world.writeFile("x.bin", new Uint8Array([0, 1, 2, 3, 0, 255, 7]));
      expect(await step.world.readDocument("x.bin")).toMatchObject({ ok: false });
      expect(step.flags()).toEqual(["unreadable-document"]);
    }
  });

  test("a PDF is flagged if only some of its pages can be read", async () => {
    const step = start().open();
    step.world.writeFile("whole.pdf", await makePdf(["Contents"]));
    step.world.writeFile("part.pdf", await makePdf(["Contents", ""]));
    await step.world.readDocument("whole.pdf");
    expect(step.flags()).toEqual([]);
    expect(await step.world.readDocument("part.pdf")).toMatchObject({ ok: true });
    expect(step.flags()).toEqual(["unreadable-document"]);
  });

  test("an image goes to the vision model once, and is flagged without one", async () => {
    const describeImage = vi.fn(async (_model, _scope, _image, type) => ({
      text: `A dot, as ${type}`,
      flags: ["prompt-cut"],
    }));
    const job = start({}, { describeImage });
    const blind = job.open();
    blind.world.writeFile("dot.png", PNG);
    expect(await blind.world.readDocument("dot.png")).toMatchObject({ problem: expect.stringContaining("image") });
    expect(blind.flags()).toEqual(["missing-vision-model"]);
    const read = (offline: boolean) =>
      job
        .open({ workspace: blind.workspace(), settings: { visionModel: { id: "v" } }, offline })
        .world.readDocument("dot.png");
    await expect(read(true)).rejects.toThrow(NotFrozen);
    for (const offline of [false, true]) expect(await read(offline)).toMatchObject({ text: "A dot, as image/png" });
    const later = job.another().open({ workspace: blind.workspace(), settings: { visionModel: { id: "v" } } });
    await later.world.readDocument("dot.png");
    expect(later.flags()).toEqual(["prompt-cut"]);
    expect(describeImage).toHaveBeenCalledTimes(1);
  });
});

describe("freezing", () => {
  test("the first fetch serves every branch and later job of the task, and no other task", async () => {
    let visits = 0;
    const { url } = await serve((_, response) =>
      response.setHeader("content-type", "text/plain").end(`visit ${++visits}`),
    );
    const job = start(LIVE);
    await expect(job.open({ offline: true }).world.fetch(url)).rejects.toThrow(NotFrozen);
    const pages = await Promise.all([job.open(), job.open(), job.open()].map((step) => step.world.fetch(url)));
    pages.push(await job.another().open({ offline: true }).world.fetch(url));
    for (const page of pages) expect(page).toMatchObject({ text: expect.stringContaining("visit 1") });
    expect(await job.open({ scope: "other" }).world.fetch(url)).toMatchObject({
      text: expect.stringContaining("visit 2"),
    });
  });

  test("two jobs that fetch at once agree", async () => {
    let visits = 0;
    const { url } = await serve((_, response) =>
      response.setHeader("content-type", "text/plain").end(`visit ${++visits}`),
    );
    const job = start(LIVE);
    const [one, two] = await Promise.all([job, job.another()].map(({ open }) => open().world.fetch(url)));
    expect(visits).toBe(2);
    expect(one).toEqual(two);
  });

  test("a refusal is not served once the host is allowed", async () => {
    const { url } = await serve((_, response) => response.setHeader("content-type", "text/plain").end("hello"));
    const job = start(LIVE);
    expect(await job.open({ settings: { allowHosts: [] } }).world.fetch(url)).toMatchObject({ ok: false });
    expect(await job.open().world.fetch(url)).toMatchObject({ ok: true });
  });

  test("a passing fault is an error, even if caught, until it has lasted; nothing that met one is kept", async () => {
    let status = 503;
    const { url } = await serve((_, response) => response.writeHead(status).end("text"));
    const job = start(LIVE);
    const code = `import butfor_world\nprint(butfor_world.fetch("${url}")["ok"])`;
    const [browsing, coding, later] = [job.open(), job.open(), job.open()];
    await expect(browsing.world.fetch(url)).rejects.toThrow(/503.*Repeat the command/);
    expect(browsing.flags).toThrow("503");

    const now = Date.now;
    const clock = vi.spyOn(Date, "now").mockImplementation(() => now() + 10 * 60_000);
    onTestFinished(() => clock.mockRestore());
    expect((await coding.python(code)).output).toBe("False\n");
    expect(coding.flags()).toEqual(["site-down"]);
    await expect(job.open({ offline: true }).python(code)).rejects.toThrow(NotFrozen);
    status = 200;
    expect((await later.python(code)).output).toBe("True\n");
    expect(later.flags()).toEqual([]);
  });

  test("a challenge is flagged and not kept, and a page that wants its scripts run is flagged", async () => {
    let page = "Verify you are human by completing the action below.";
    const { url } = await serve((_, response) => response.setHeader("content-type", "text/html").end(page));
    const job = start(LIVE);
    const [blocked, later] = [job.open(), job.open()];
    expect(await blocked.world.fetch(url)).toMatchObject({ ok: false });
    expect([blocked.flags(), job.counts.frozen]).toEqual([["blocked-page"], 0]);
    page = "<noscript>You need to enable JavaScript to run this app.</noscript><script src=app.js></script>";
    expect(await later.world.fetch(url)).toMatchObject({ ok: true });
    expect(later.flags()).toEqual(["missing-render"]);
  });

  test("a site that shuts us out, and a missing search engine, flag every branch unseen by the agent", async () => {
    const { url, handle } = await serve((_, response) => response.writeHead(403).end());
    const job = start(LIVE);
    for (const step of [job.open({ pages: [] }), job.another().open({ pages: [] })]) {
      expect(await step.world.fetch(url)).toEqual({ ok: false, problem: expect.stringContaining("403") });
      expect(await step.world.search("otters")).toEqual({ ok: false, problem: expect.any(String) });
      expect(step.flags()).toEqual(["blocked-page", "missing-search"]);
    }
    expect(handle).toHaveBeenCalledTimes(1);
  });

  test("reaching for the web is flagged where the task has no pages and the live web is off", async () => {
    const job = start();
    const steps = [job.open({ pages: [] }), job.open({ pages: [] }), job.open({ scope: "other" })];
    await steps[0].world.search("otters");
    for (const step of steps.slice(1)) await step.world.fetch("https://zoo.example/seals");
    expect(steps.map((step) => step.flags())).toEqual([["missing-web"], ["missing-web"], []]);
  });

  test("a download is saved in each branch, also from code, and overwrites nothing", async () => {
    const { url, handle } = await serve((_, response) =>
      response
        .writeHead(200, { "content-type": "text/csv", "content-disposition": 'attachment; filename="t.csv"' })
        .end("a,b\n1,2\n"),
    );
    const job = start(LIVE);
    const [first, second, third] = [job.open(), job.another().open(), job.open()];
    expect(await first.world.fetch(url)).toMatchObject({
      savedAs: "t.csv",
      text: expect.stringContaining("| 1 | 2 |"),
    });
    second.world.writeFile("t.csv", "mine");
    for (const _ of [1, 2]) expect(await second.world.fetch(url)).toMatchObject({ savedAs: "t-2.csv" });
    expect(second.world.listFiles()).toEqual(["t-2.csv", "t.csv"]);
    const code = `import os, butfor_world\nprint(os.listdir(), open(butfor_world.fetch("${url}")["savedAs"]).read())`;
    expect((await third.python(code)).output).toBe("[] a,b\n1,2\n\n");
    expect(third.workspace()).toEqual(first.workspace());
    expect(handle).toHaveBeenCalledTimes(1);
  });

  test("code runs once for each workspace, and its changes come back with it", async () => {
    const job = start();
    const branch = (from: Pick<typeof job, "open">, content: string) => {
      const step = from.open();
      step.world.writeFile("in", content);
      return step;
    };
    const later = job.another();
    const steps = [branch(job, "1"), branch(job, "1"), branch(job, "2")];
    await Promise.all(steps.map((step) => step.sh("mv in out")));
    steps.push(branch(later, "2"));
    await steps[3]?.sh("mv in out");
    expect(steps.map((step) => `${step.world.listFiles()} ${step.bytes("out")}`)).toEqual([
      "out 1",
      "out 1",
      "out 2",
      "out 2",
    ]);
    expect([job.counts.frozen, later.counts.frozen]).toEqual([2, 0]);
  });

  test("code finds the same workspace, in whatever order its files were written", async () => {
    const job = start();
    const listings = ["ab", "ba"].map(async (names) => {
      const step = job.open({ scope: names });
      for (const name of names) step.world.writeFile(name, "");
      return (await step.python("import os; print(os.listdir())")).output;
    });
    expect(await Promise.all(listings)).toEqual(["['a', 'b']\n", "['a', 'b']\n"]);
  });

  test("what one branch does to a result reaches no other", async () => {
    const job = start();
    const first = await job.open({ offline: true }).world.search("otters");
    if (first.ok) first.results.length = 0;
    expect(await job.open().world.search("otters")).toMatchObject({ results: [{ title: "Otters" }] });
  });

  test("a damaged result stops the job", async () => {
    const job = start();
    vi.spyOn(job.store.contents, "findFrozen").mockReturnValue({ exitCode: "0" });
    await expect(job.open().sh("true")).rejects.toMatchObject({
      code: "fatal",
      message: expect.stringContaining("damaged"),
    });
  });
});

describe("rank", () => {
  const texts = [
    "Writes poems",
    "search_web: searches for pages",
    "DataAnalyst: computes over tables",
    "Checks results",
  ];

  test("matches words across endings and identifiers, and fills up in the order given", async () => {
    const { world } = start().open({ offline: true });
    expect(await world.rank("an analyst for computing a table", texts, 3)).toEqual([2, 0, 1]);
    expect(await world.rank("web searching", texts, 1)).toEqual([1]);
    expect(await world.rank("", texts, 9)).toEqual([0, 1, 2, 3]);
    expect(await world.rank("poems", texts, 0)).toEqual([]);
  });

  test("orders by cosine if an embedding model is named, and asks it once", async () => {
    const vectors: Record<string, number[]> = { query: [1, 0], long: [9, 9], near: [1, 0.1], zero: [0, 0] };
    const embed = vi.fn(async (_model, _scope, all: readonly string[]) => all.map((text) => vectors[text] ?? []));
    const job = start({ embeddingModel: { id: "e" } }, { embed });
    const rank = (offline: boolean) => job.open({ offline }).world.rank("query", ["zero", "long", "near"], 2);
    await expect(rank(true)).rejects.toThrow(NotFrozen);
    expect([await rank(false), await rank(true)]).toEqual([
      [2, 1],
      [2, 1],
    ]);
    expect(embed).toHaveBeenCalledTimes(1);
  });
});
