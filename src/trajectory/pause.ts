import { setImmediate } from "node:timers/promises";
import { throwIfAborted } from "./errors.js";

/** For long work with no I/O, which would starve timers and signals. Throws if the job has been stopped. */
export async function pause(signal: AbortSignal): Promise<void> {
  await setImmediate();
  throwIfAborted(signal);
}
