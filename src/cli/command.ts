import { z } from "zod";
import { jobSchema, modelChoiceSchema } from "../job/options.js";
import { flag, toggle } from "../trajectory/option.js";
import type { Terminal } from "./terminal.js";

export const EXIT = { done: 0, broke: 1, input: 2, found: 3, budget: 4, interrupted: 130 } as const;

export const commonSchema = z.object({
  json: flag("--json", "print the result as JSON", toggle),
  ...modelChoiceSchema.shape,
  ...jobSchema.shape,
  yes: flag("-y, --yes", "start a large job without asking", toggle),
  debug: flag("--debug", "print stack traces", toggle),
});
export type Common = z.output<typeof commonSchema>;

export interface Report {
  json: unknown;
  /** For people. Escape sequences are removed before it is printed. */
  text: string;
  exit?: number;
}

export interface Invocation<Request = unknown> {
  request: Request;
  /** The flags that every command takes. */
  flags: Common;
  /** The flags that were typed, and not taken from a variable, by the request's option that holds each. */
  typed: ReadonlyMap<string, string>;
  terminal: Terminal;
}
