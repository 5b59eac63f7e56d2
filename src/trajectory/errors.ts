import type { z } from "zod";

/**
 * `input`: bad usage or input. `budget`: a budget ran out. `interrupted`: the job was aborted.
 * `fatal`: nothing further can work (a spent quota, a full disk, a store that does not restore).
 */
export type ErrorCode = "input" | "budget" | "interrupted" | "fatal";

/** Stops the whole job. Any other error inside a run only gives that run the outcome `error`. */
export class ButforError extends Error {
  override readonly name = "ButforError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** The agent could not produce a valid action. That is the team's failure, not an error. */
export class InvalidAction extends Error {
  override readonly name = "InvalidAction";
}

/** For bad usage or input. */
export function refuse(message: string): never {
  throw new ButforError("input", message);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function describeIssues(error: z.ZodError): string {
  return error.issues
    .slice(0, 3)
    .map((issue) => (issue.path.length > 0 ? `${issue.path.join(".")}: ${issue.message}` : issue.message))
    .join("; ");
}

/** Checks a value from outside. `what` names it for the user, as in "tasks.jsonl, line 3". */
export function parseInput<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const result = schema.safeParse(value);
  if (!result.success) throw new ButforError("input", `${what} is not valid: ${describeIssues(result.error)}.`);
  return result.data;
}

/** A job that stops itself gives its own error as the reason. */
export function interruption({ reason }: AbortSignal): ButforError {
  if (reason instanceof ButforError) return reason;
  return new ButforError("interrupted", "Stopped. Finished work is kept, and the same command goes on from here.");
}

export function throwIfAborted(signal: AbortSignal): void {
  if (signal.aborted) throw interruption(signal);
}
