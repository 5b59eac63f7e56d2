import type { z } from "zod";
import type { Message } from "../trajectory/message.js";

export interface ObjectOptions {
  /** An invalid reply is asked for again, so many times in all (default 3). */
  attempts?: number;
  /** Shows the schema in the system message, where a provider can cache it, and not in a last message. */
  schemaFirst?: boolean;
  /** Takes a key whose underscores are escaped, as in Markdown, for another key. */
  literalKeys?: boolean;
}

/** What a policy may call. Seeds, retries, the journal and the budget are taken care of. */
export interface Model {
  text(messages: readonly Message[]): Promise<string>;
  /** A reply that satisfies `schema`. If no attempt does, the agent has no valid action, and its run fails. */
  object<T>(messages: readonly Message[], schema: z.ZodType<T>, options?: ObjectOptions): Promise<T>;
}
