import { existsSync } from "node:fs";
import { scenarioPacks, scenarioTasks } from "../../scenarios/packs.js";
import { parsed, readValueFile } from "../files/value-file.js";
import type { TaskPack } from "../runs/options.js";
import { refuse } from "../trajectory/errors.js";
import type { Json } from "../trajectory/json.js";
import { chooseSystem } from "./systems.js";

const jsonOrFile = (flag: string, text: string): Json =>
  text.startsWith("@") ? readValueFile(text.slice(1)) : parsed(flag, () => JSON.parse(text));

/** What `--action` gives: JSON, or `@FILE`. */
export const readAction = (text: string): Json => jsonOrFile("--action", text);

/** What `--option NAME=` gives: `@FILE`, JSON, or else plain text. */
const readOption = (text: string): Json =>
  /^[@[{"]|^(-?\d+(\.\d+)?|true|false|null)$/.test(text) ? jsonOrFile("--option", text) : text;

const PACK_TASK_ID = /^(.+?)-(\d{1,4})(?:-seed(\d{1,15}))?$/;

/** What `--tasks` gives: a pack, or else a path. */
export function readTasks(name: string): TaskPack | string {
  if (!scenarioPacks.includes(name)) {
    if (existsSync(name)) return name;
    refuse(`--tasks "${name}" is no file, folder or pack. The packs are ${scenarioPacks.join(", ")}.`);
  }
  return {
    name,
    first: (choice) => scenarioTasks(name, choice),
    // The id of a task says how to make it again, whatever `--seed` is now.
    find(id) {
      const [, family = "", index, seed = 0] = PACK_TASK_ID.exec(id) ?? [];
      const isOfPack = scenarioPacks.includes(family) && (name === family || name === "mixed");
      return isOfPack ? scenarioTasks(family, { count: Number(index) + 1, seed: Number(seed) }).slice(-1) : [];
    },
  };
}

/** From what commander gives for a flag to what its option takes. */
export const READERS = {
  action: readAction,
  tasks: readTasks,
  system: (given: string | string[]): Promise<unknown> =>
    Array.isArray(given) ? Promise.all(given.map(chooseSystem)) : chooseSystem(given),
  option: (given: Record<string, string>): Json =>
    Object.fromEntries(Object.entries(given).map(([name, text]) => [name, readOption(text)])),
};
