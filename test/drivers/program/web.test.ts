import { expect, it } from "vitest";
import { fetchLive } from "../../../src/drivers/program/web.js";
import { reply, startSite } from "../../world/web/site.js";

it.each([
  ["a challenge that a header names", reply(202, { "x-amzn-waf-action": "challenge" }), "blocked-page"],
  ["a challenge in words", "<title>Robot Check</title><p>Type the characters.", "blocked-page"],
  ["a refusal", reply(403, {}), "blocked-page"],
  ["an ordinary page", "<title>Otters</title><p>The zoo has 14.", undefined],
])("tells whether a program was kept from a page by %s", async (_, route, flag) => {
  const site = await startSite({ "/": route });
  const visit = { method: "GET", url: new URL(site.url), headers: {}, body: Buffer.alloc(0) };
  expect((await fetchLive(visit, [site.host], new AbortController().signal)).flag).toBe(flag);
});
