import { readdirSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { withJob } from "../../src/job/job.js";
import { openStore } from "../../src/store/store.js";
import { mockEndpoint } from "../support/mock-endpoint.js";
import { scratchFolder } from "../support/scratch.js";

const job = { signal: new AbortController().signal, emit: () => {} };
const ASKING = { temperature: 1, scope: "task", seed: 0, keepPrompts: false };

function twoStores() {
  const folder = scratchFolder();
  const stores = [openStore(folder), openStore(folder)];
  onTestFinished(() => stores.forEach((store) => void store.close()));
  return { folder, one: stores[0], other: stores[1] };
}

it("makes a second job wait for the first's work, and for no other", async () => {
  const { folder, one, other } = twoStores();
  const order = [];
  await Promise.all([
    one.claims.hold("a", job, async () => order.push(await delay(120, "first"))),
    other.claims.hold("a", job, async () => order.push("second")),
    other.claims.hold("b", job, async () => order.push("unrelated")),
  ]);
  expect(order).toEqual(["unrelated", "first", "second"]);
  for (const store of [one, other]) store.close();
  expect(readdirSync(folder).filter((name) => name.endsWith(".lock"))).toEqual([]);
});

it("stops waiting when the job is stopped", async () => {
  const { one, other } = twoStores();
  const stopped = { ...job, signal: AbortSignal.abort() };
  await one.claims.hold("a", job, () =>
    expect(other.claims.hold("a", stopped, async () => 1)).rejects.toMatchObject({ code: "interrupted" }),
  );
});

it("ignores the claims that came with a copy of a store", async () => {
  const { one } = twoStores();
  one.database.run("INSERT INTO claims VALUES ('a', '1-ab'), ('b', '../elsewhere')");
  expect(await Promise.all(["a", "b"].map((key) => one.claims.hold(key, job, async () => key)))).toEqual(["a", "b"]);
});

it.each([
  [
    "a judge's or a writer's",
    (models, model) => models.caller({ model, ...ASKING }).text([{ role: "user", content: "Hi" }]),
  ],
  ["an image's", (models, model) => models.describeImage(model, "task", new Uint8Array(1), "image/png")],
  ["an embedding's", (models, model) => models.embed(model, "task", ["pear"])],
])("has two jobs pay once for a call outside any run: %s", async (_, ask) => {
  const { url, requests } = await mockEndpoint(({ body }) =>
    delay(100, body.input ? { status: 200, body: { data: [{ embedding: [1] }] } } : "Hello"),
  );
  const options = { store: scratchFolder(), findSystem: undefined };
  const asked = () => withJob(options, ({ models }) => ask(models, { id: "openai:m", baseUrl: url }));
  const [one, other] = await Promise.all([asked(), asked()]);
  expect([one, requests.length]).toEqual([other, 1]);
});
