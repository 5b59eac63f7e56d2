import { expect, it } from "vitest";
import { slippingTeam } from "../store/slipping.js";
import { fileIn } from "../support/own-system.js";
import { scratchFolder } from "../support/scratch.js";

it("estimates only the samples that a study has yet to pay for", async () => {
  const { json, run } = await slippingTeam();
  const spec = (samples: number) =>
    fileIn(
      scratchFolder(),
      "study.json",
      JSON.stringify({ runs: "all", samples, interventions: [{ kind: "resample" }] }),
    );
  const expected = async (samples: number, ...flags: unknown[]) =>
    (await json("study", spec(samples), "--dry-run", ...flags)).estimate.modelCalls;
  const whole = await expected(2);
  expect((await run("study", spec(2), "--max-calls", 3)).code).toBe(4);
  expect(await expected(2)).toBe(whole);
  await json("study", spec(2));
  expect([await expected(2), await expected(4), await expected(2, "--seed", 1)]).toEqual([0, whole, whole]);
});
