import { stat } from "node:fs/promises";
import { join } from "node:path";
import type { Emit } from "../trajectory/events.js";
import { oldRuleNotice } from "../trajectory/old-rule.js";
import { isOfOldRule } from "./log.js";
import { type LogsRead, readLogs, type Unreadable, withSomeLogs } from "./read.js";

const MOST_WARNINGS = 10;

/** `rest` follows the count of those that are not shown. */
export function warnOfSome(emit: Emit, messages: readonly string[], rest: string): void {
  for (const message of messages.slice(0, MOST_WARNINGS)) emit({ type: "warning", message });
  const more = messages.length - MOST_WARNINGS;
  if (more > 0) emit({ type: "warning", message: `${more} more ${rest}` });
}

export function warnOfUnreadable(emit: Emit, unreadable: readonly Unreadable[]): void {
  const messages = unreadable.map(({ message }) => `left out: ${message}`);
  warnOfSome(emit, messages, 'are left out; "butfor lint" lists them.');
}

/** For work that goes on without the logs that it cannot read. Of several paths, a log's name begins with its own. */
export async function gatherLogs(given: readonly string[], emit: Emit): Promise<LogsRead> {
  const paths = [...new Set(given)];
  const read: LogsRead = { logs: [], unreadable: [] };
  for (const path of paths) {
    const { logs, unreadable } = await readLogs(path);
    const inFolder = (await stat(path)).isDirectory();
    for (const log of logs) {
      read.logs.push(paths.length === 1 ? log : { ...log, file: inFolder || !log.path ? join(path, log.file) : path });
    }
    read.unreadable.push(...unreadable);
  }
  const old = read.logs.filter(isOfOldRule).length;
  if (old > 0) emit({ type: "warning", message: oldRuleNotice(old) });
  warnOfUnreadable(emit, withSomeLogs(read, paths.join(" or ")).unreadable);
  return read;
}
