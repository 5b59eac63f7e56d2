import { expect, it } from "vitest";
import { curveFirst } from "../../src/dataset/verify/curve-first.js";
import { search } from "../../src/decisive/search.js";
import { type Label, methodOf } from "../../src/trajectory/label.js";
import { drawRun } from "../bench/calibration/shapes.js";
import { Synthetic } from "../bench/calibration/synthetic.js";

it("accepts each certificate that a search gives, and none for a curve that may have come back", async () => {
  const method = methodOf({ search: "earliest" });
  const agrees = (label) => curveFirst({ ...label, method, temperature: 1 } as Label).agreesOnCertificate();
  const forged = [];
  for (let key = 1; key <= 20; key++) {
    const finding = await search(new Synthetic(drawRun("verifier", 10, 0.3, key)), method);
    expect(agrees(finding)).toBe(true);
    const isOnlyDoubt = finding.open.length === 1 && finding.open[0].includes("may have come back");
    if (isOnlyDoubt) forged.push(agrees({ ...finding, certified: true, open: [] }));
  }
  expect(new Set(forged)).toEqual(new Set([false]));
});
