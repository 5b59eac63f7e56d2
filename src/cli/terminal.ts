import { createInterface } from "node:readline/promises";
import type { Emit } from "../trajectory/events.js";

/** Where a command reads and writes. */
export interface Terminal {
  out(text: string): void;
  err(text: string): void;
  /** A person is watching and can answer. */
  readonly interactive: boolean;
  readonly columns: number;
  /** Aborted by Ctrl-C. */
  readonly signal: AbortSignal;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what is to be removed
const ESCAPE_SEQUENCE = /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]/g;
const CONTROL = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Text from models and pages must not drive the terminal. */
export function printable(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, "").replace(CONTROL, "");
}

export function printableJson(value: unknown): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, 2).replace(CONTROL, escaped);
}

export function warn(terminal: Terminal, message: string): void {
  terminal.err(printable(`warning: ${message}\n`));
}

export async function userAgrees(question: string): Promise<boolean> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await prompt.question(`${question} [y/N] `).catch(() => "no");
  prompt.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** For work outside a job, which has no progress to show. */
export function warningsTo(terminal: Terminal): Emit {
  return (event) => {
    if (event.type === "warning") warn(terminal, event.message);
  };
}
