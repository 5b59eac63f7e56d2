import { jsonrepair } from "jsonrepair";
import { jsonIn } from "../files/parse-json.js";

/** Where an object or a list of objects or strings begins, as opposed to a bracket in prose. */
const OPENING = /\{\s*(?:["'“}]|\/[/*]|\w+\s*:|$)|\[\s*(?:[{"]|$)/g;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|“[^”]*”|\/\/[^\n]*|\/\*.*?\*\/|\/\*|\s+|[\w.+-]+|./sy;
const UNCLOSED = new Set(['"', "'", "“", "/*"]);

/** The outermost JSON values in a text, with undefined for each that cannot be read. */
export function findJson(text: string, literalKeys = false): unknown[] | "unfinished" {
  const values: unknown[] = [];
  for (let from = 0; ; ) {
    OPENING.lastIndex = from;
    const start = OPENING.exec(text)?.index;
    if (start === undefined) return values;
    const span = readSpan(text, start);
    if (!span) return "unfinished";
    values.push(tidied(span.tokens, literalKeys));
    from = span.end;
  }
}

/** The tokens up to the bracket that closes the one at `start`, without comments and spaces. */
function readSpan(text: string, start: number): { tokens: string[]; end: number } | undefined {
  const tokens: string[] = [];
  let depth = 0;
  TOKEN.lastIndex = start;
  for (let token = TOKEN.exec(text)?.[0]; token !== undefined && !UNCLOSED.has(token); token = TOKEN.exec(text)?.[0]) {
    if (/^(\s|\/[/*])/.test(token)) continue;
    tokens.push(token);
    if (token === "{" || token === "[") depth++;
    if ((token === "}" || token === "]") && --depth === 0) return { tokens, end: TOKEN.lastIndex };
  }
  return undefined;
}

/** The brackets, separators, texts and other words that tokens consist of, whatever their notation. */
function outlineOf(tokens: readonly string[]): string {
  const kinds = tokens.map((token, index) => {
    if (/^["'“]/.test(token) || tokens[index + 1] === ":") return "t";
    return /^[\w.+-]/.test(token) ? "w" : token;
  });
  return kinds.join("").replace(/,(?=[\]}])/g, "");
}

/** A quoted text with its signs as \u escapes. The repairer would drop the backslash of \d, and straighten quotes. */
function shielded(token: string, isKey: boolean): string {
  if (!/^["'“]/.test(token)) return token;
  // Some models escape a key's underscores, as Markdown does.
  const text = isKey ? token.slice(1, -1).replaceAll("\\_", "_") : token.slice(1, -1);
  const escapeOf = (sign: string): string => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `"${text.replace(/\\["'\\/bfnrt]|\\u[\da-fA-F]{4}|([^\w ])/g, (valid, sign) => (sign ? escapeOf(sign) : valid))}"`;
}

/** The repairer also makes up missing values and drops the dots of [1, ...], so only a repair of notation is taken. */
function tidied(tokens: readonly string[], literalKeys: boolean): unknown {
  const text = tokens.map((token, index) => shielded(token, !literalKeys && tokens[index + 1] === ":")).join(" ");
  try {
    const json = jsonrepair(text);
    return outlineOf(readSpan(json, 0)?.tokens ?? []) === outlineOf(tokens) ? jsonIn(json) : undefined;
  } catch {
    return undefined;
  }
}
