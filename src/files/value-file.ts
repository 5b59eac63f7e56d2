import { readFileSync } from "node:fs";
import { messageOf, parseInput, refuse } from "../trajectory/errors.js";
import { type Json, jsonSchema } from "../trajectory/json.js";
import { decodeText, withoutFence } from "./decode-text.js";
import { parseJson } from "./parse-json.js";
import { parseOneYaml } from "./parse-yaml.js";
import { cannotRead } from "./records/file.js";

export function parsed(what: string, parse: () => unknown): Json {
  let value: unknown;
  try {
    value = parse();
  } catch (error) {
    const cause = messageOf(error).replace(/:?\n.*/s, "");
    refuse(`${what} is not valid JSON: ${cause}.`);
  }
  return parseInput(jsonSchema, value, what);
}

/** A JSON file, or YAML unless its name says JSON. */
export function readValueFile(path: string): Json {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    return cannotRead(path)(error as Error);
  }
  const text = withoutFence(decodeText(bytes, path, "YAML or JSON"));
  if (/\.json$/i.test(path)) return parsed(path, () => parseJson(text));
  return parseInput(jsonSchema, parseOneYaml(text, path)?.value() ?? null, path);
}
