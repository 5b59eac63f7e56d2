import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { scratchFolder } from "../../support/scratch.js";

type Content = string | Uint8Array;

export function folderWith(files: Record<string, Content>): string {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function extensionFor(content: Content): string {
  const text = Buffer.from(content).toString();
  if (text.startsWith("PAR1")) return "parquet";
  if (/^\ufeff?(?:```json|\/\/|\{|\[\s*[{\]])/.test(text)) return "json";
  return /^(?:- |---|# |[a-z]+:\s)/.test(text) ? "yaml" : "csv";
}

/** By default, under the extension of the format that it is written in. */
export const fileWith = (content: Content, name = `input.${extensionFor(content)}`): string =>
  join(folderWith({ [name]: content }), name);

export const jsonLines = (...records: object[]): string => records.map((record) => JSON.stringify(record)).join("\n");

export const inputError = (message: RegExp) =>
  expect.objectContaining({ code: "input", message: expect.stringMatching(message) });
