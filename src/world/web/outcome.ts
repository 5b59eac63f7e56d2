import type { Problem } from "../world.js";

/** `passing` marks trouble that may be gone next time, and so must never be frozen. */
export type WebProblem = Problem & { passing?: true; flag?: WebFlag };
/** Marks a problem that a person with a browser would not have had. */
type WebFlag = "blocked-page" | "missing-search" | "site-down";
export type WebOutcome<T> = T | WebProblem;

export interface Download {
  readonly ok: true;
  readonly url: string;
  /** `name` is a plain file name, with no folder in it. */
  readonly download: { name: string; content: Uint8Array };
}

/** Thrown inside the live web, and handed to the agent as a problem. */
export class WebTrouble extends Error {
  override readonly name = "WebTrouble";
  readonly passing: boolean;
  /** How long the server asked us to wait. */
  readonly retryAfterMs: number;
  /** Nothing answered, so the trouble may lie with our own network. */
  readonly unanswered: boolean;
  /** The page may well be there, but is closed to us. */
  readonly blocked: boolean;

  constructor(message: string, { passing = false, retryAfterMs = 0, unanswered = false, blocked = false } = {}) {
    super(message);
    this.passing = passing;
    this.retryAfterMs = retryAfterMs;
    this.unanswered = unanswered;
    this.blocked = blocked;
  }
}

export const MAX_RESULTS = 8;

export interface Patience {
  /** For one attempt at a page, a search or a rendering. */
  timeoutMs: number;
  /** Before the first retry. It doubles with each. */
  retryDelayMs: number;
}
