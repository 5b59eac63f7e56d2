import { findNodeAtLocation, type Node } from "jsonc-parser";
import type { Json } from "../../trajectory/json.js";
import { lineAt } from "../decode-text.js";
import { jsonTree } from "../parse-json.js";
import type { Numerals } from "./numerals.js";
import {
  addProblem,
  BadRecord,
  type Contents,
  checkLineCount,
  MAX_DEPTH,
  noContents,
  occursOver,
  quote,
  tooDeep,
} from "./record.js";
import { addRecords, type Locate } from "./tree.js";

/** Commas stand for values, each of which takes some 350 bytes in the parser's tree. */
const MAX_COMMAS = 4_000_000;

/** Python writes NaN for a missing value. */
const nanAsNull = (text: string): string =>
  text.replace(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"|\bNaN\b/g, (token) => (token === "NaN" ? "null" : token));

/** Unlike `JSON.parse`, this knows lines and keeps numbers as they were written. */
function parse(written: string, path: string, firstLine: number): { value: Json; locate: Locate } {
  const text = written.includes("NaN") ? nanAsNull(written) : written;
  const placeAt = (offset: number): string => `${path}, line ${firstLine + lineAt(text, offset) - 1}`;
  if (occursOver(text, ",", MAX_COMMAS)) {
    throw new BadRecord(placeAt(0), `this JSON has over ${MAX_COMMAS} commas. Save it as JSON Lines.`);
  }
  const parsed = jsonTree(text);
  if ("cause" in parsed) {
    const column = parsed.offset - text.lastIndexOf("\n", parsed.offset - 1);
    const fix = /^\s*[[{/]/.test(text)
      ? "Check its quotes, commas and brackets."
      : "It must open with { or [. If the file is a table or YAML, give it the extension of its format.";
    const message = `not valid JSON (${parsed.cause} at column ${column}). ${fix}`;
    throw new BadRecord(placeAt(parsed.offset), message);
  }

  const valueAt = (node: Node, keys: string[], numerals: Numerals): Json => {
    const { type, value, offset, length, children = [] } = node;
    if (keys.length > MAX_DEPTH) throw tooDeep(placeAt(offset));
    if (type === "array") return children.map((item, index) => valueAt(item, [...keys, String(index)], numerals));
    if (type === "object") {
      const fields = new Map<string, Json>();
      for (const [name, inner] of children.map((property) => property.children as [Node, Node])) {
        if (fields.has(name.value)) {
          throw new BadRecord(placeAt(name.offset), `the field ${quote(name.value)} appears twice. Keep one.`);
        }
        fields.set(name.value, valueAt(inner, [...keys, name.value], numerals));
      }
      return Object.fromEntries(fields);
    }
    if (type !== "number" || String(value) === text.slice(offset, offset + length)) return value;
    numerals.push(keys);
    return text.slice(offset, offset + length);
  };

  const everyNumeral: Numerals = [];
  let [line, counted] = [firstLine, 0];
  const locate: Locate = (keys) => {
    const node = findNodeAtLocation(parsed.tree, keys) ?? parsed.tree;
    line += lineAt(text.slice(counted), node.offset - counted) - 1;
    counted = node.offset;
    const numerals: Numerals = [];
    if (everyNumeral.length > 0) valueAt(node, [], numerals);
    return { line, numerals };
  };
  return { value: valueAt(parsed.tree, [], everyNumeral), locate };
}

function addJson(contents: Contents, text: string, path: string, line: number, headers: readonly string[]): void {
  try {
    const { value, locate } = parse(text, path, line);
    addRecords(contents, path, value, locate, headers);
  } catch (error) {
    // The parser recurses.
    throw error instanceof RangeError ? tooDeep(`${path}, line ${line}`) : error;
  }
}

function readLines(text: string, path: string, headers: readonly string[]): Contents {
  checkLineCount(text, path);
  const contents = noContents();
  for (const [index, line] of text.split("\n").entries()) {
    if (/^\s*(?:$|#|\/\/)/.test(line)) continue;
    try {
      addJson(contents, line.replace(/(?<=\}),\s*$/, ""), path, index + 1, headers);
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      addProblem(contents, error.problem);
    }
  }
  return contents;
}

/** One JSON value, or else JSON Lines: people give either name to both. */
export function readJson(text: string, path: string, headers: readonly string[]): Contents {
  try {
    const contents = noContents();
    addJson(contents, text, path, 1, headers);
    return contents;
  } catch (error) {
    const opensOneValue = /^\s*(?:\[|.*[[{] *\n)/.test(text);
    const lines = opensOneValue || !(error instanceof BadRecord) ? noContents() : readLines(text, path, headers);
    if (lines.records.length === 0) throw error;
    return lines;
  }
}
