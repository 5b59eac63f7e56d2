import { basename, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Ending } from "../../replay/driver.js";
import type { StoredTask } from "../../store/tasks.js";
import { writeTree } from "../../world/sandbox/native/folder.js";
import type { Tree } from "../../world/sandbox/sandbox.js";
import { type Bundle, placeOf } from "./files.js";
import { type Watch, watched } from "./sandbox/cells.js";
import { clearOutput, readTail } from "./sandbox/folder.js";
import { launch, type Site } from "./sandbox/launch.js";
import type { ProgramSpec } from "./spec.js";

const SHOWN_LINES = 12;
const SHOWN_CHARACTERS = 1500;

export const printed = async (root: string, name: string): Promise<string> =>
  stripVTControlCharacters(await readTail(root, name)).trim();

export const lastLine = (text: string): string => text.slice(text.lastIndexOf("\n") + 1).trim();

export const endOf = (text: string): string => text.split("\n").slice(-SHOWN_LINES).join("\n").slice(-SHOWN_CHARACTERS);

/** A shell's codes for a command that could not start, or that a signal ended. */
export const isAbnormal = (code: number): boolean => code >= 126 && code <= 192;

export function treeOf({ files }: Bundle, under = ""): Tree {
  return new Map([...files].map(([path, content]) => [join(under, "work", placeOf(path)), content]));
}

/** Each value becomes part of one argument, and is never read by a shell. */
export function commandOf({ command }: Bundle, site: Site, values: Readonly<Record<string, string>>): string[] {
  const filled = (word: string): string =>
    word.replace(/\{(\w+)\}/g, (whole, name) => (Object.hasOwn(values, name) ? String(values[name]) : whole));
  return [site.installation.executable, ...command.slice(1).map(filled)];
}

export async function readAnswer(root: string, { file, pattern }: ProgramSpec["answer"]): Promise<string | null> {
  const text = await printed(root, file === undefined ? "stdout" : join("work", file));
  if (pattern === undefined) return (file === undefined ? lastLine(text) : text) || null;
  const match = [...text.matchAll(new RegExp(pattern, "gm"))].at(-1);
  return (match?.[1] ?? match?.[0])?.trim() || null;
}

interface Checking {
  check: Bundle;
  site: Site;
  root: string;
  task: StoredTask;
  watch: Watch;
}

/** Runs the check on what the program left. Only now do its files come, so the team cannot read or change its tests. */
export async function checked(
  { check, site, root, task, watch }: Checking,
  ending: Ending,
): Promise<Ending & { output: string }> {
  const { id, question, gold, metadata } = task;
  const { answer } = ending;
  const files = treeOf(check, "check").set("check/work/", new Uint8Array());
  files.set("check/home/task.json", Buffer.from(JSON.stringify({ id, question, gold, metadata, answer })));
  await writeTree(root, files);
  await clearOutput(root);
  const command = commandOf(check, site, { id, question, gold, answer: answer ?? "" });
  const running = await launch(site, root, { command, overlay: "check" });
  const code = await watched(root, running, running.ended, { ...watch, what: "check" });
  const [stderr, stdout] = await Promise.all([printed(root, "stderr"), printed(root, "stdout")]);
  // pytest's codes from 3 say that it broke or found no tests. The other is Python's own message for a wrong -m.
  const ranNoTests =
    (code >= 3 && check.command.some((word) => basename(word) === "pytest")) ||
    (stderr.endsWith(`: No module named ${check.command[2]}`) && !question.includes(String(check.command[2])));
  if (isAbnormal(code) || ranNoTests) throw new Error(`The check did not run to its end (exit code ${code}).`);
  const said = lastLine(stderr) || lastLine(stdout);
  const stop = code === 0 ? "check passed" : `check failed${said && `: ${said.slice(-200)}`}`;
  return { stop, answer, verdict: { score: Number(code === 0), success: code === 0 }, output: `${stdout}\n${stderr}` };
}
