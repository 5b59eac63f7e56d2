import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { hashOfModule } from "../../src/scoring/user-scorer.js";
import { scratchFolder } from "../support/scratch.js";

it.each([
  [true, 'readFileSync(new URL("./data/names.json", import.meta.url), "utf8")'],
  [true, 'await fs.readFile(join(dirname(fileURLToPath(import.meta.url)), "data", "names.json"))'],
  [
    true,
    'const HERE = join(import.meta.dirname, "data")\nconst NAMES = join(HERE, `names.json`)\nexport default readFileSync(NAMES)',
  ],
  [true, 'readFileSync("FOLDER/data/names.json")'],
  [false, 'const CACHE = "data/names.json"; writeFileSync(CACHE, readFileSync(CACHE) + "!")'],
  [false, 'const CACHE = "./data/names.json"; readFileSync(CACHE); renameSync(draft, CACHE)'],
  [false, 'import "./save.js"; readFileSync(new URL("./data/names.json", import.meta.url))'],
  [false, 'const config = JSON.parse(readFileSync("scorer.js", "utf8")); readFileSync(config.prompt)'],
  [false, `const config = check({ prompt: "${"Long. ".repeat(60)}" }); readFileSync(config.file)`],
  [false, 'readFileSync(new URL("./.env", import.meta.url))'],
  [false, 'console.log("data/names.json")'],
])("takes a scorer for another after an edit of a file: %s, for %s", (isAnother, source) => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "data"));
  writeFileSync(join(folder, "scorer.js"), source.replace("FOLDER", folder));
  writeFileSync(join(folder, "save.js"), 'writeFileSync(join(import.meta.dirname, "data", "names.json"), text)');
  const [before, after] = ["[]", "[1]"].map((names) => {
    writeFileSync(join(folder, "data/names.json"), names);
    writeFileSync(join(folder, ".env"), names);
    return hashOfModule(join(folder, "scorer.js"));
  });
  expect(before !== after).toBe(isAnother);
});
