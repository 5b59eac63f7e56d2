import { expect, it } from "vitest";
import { dollars } from "../../src/trajectory/words.js";

it.each([
  [0, "$0.0000"],
  [0.00003, "under $0.0001"],
  [0.0001, "$0.0001"],
  [10.254, "$10.25"],
])("words %f dollars as %s, so that nothing paid looks free", (usd, words) => {
  expect(dollars(usd)).toBe(words);
});
