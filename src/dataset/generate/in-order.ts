import { isBudgetError, type Job } from "../../job/job.js";

export interface OrderedWork<Result> {
  first: number;
  /** Whether the item at `index` is sure to be needed, given those before it that are not yet taken. */
  isNeeded(index: number, waiting: readonly (Result | undefined)[]): boolean;
  work(index: number): Promise<Result>;
  /** Called in index order. False ends the work. */
  take(result: Result): Promise<boolean>;
}

/** How far work may run ahead of one slow item, for each that runs at once. */
const LOOKAHEAD = 32;

/**
 * Works on items at once, and takes their results in order, so that timing changes nothing. Returns false if a budget
 * ran out. Any other error stops the job, and is thrown once all work has ended.
 */
export async function inOrder<Result>(
  job: Job,
  { first, isNeeded, work, take }: OrderedWork<Result>,
): Promise<boolean> {
  const slots: { result?: Result }[] = [];
  const running = new Set<Promise<void>>();
  const errors: unknown[] = [];
  let withinBudget = true;
  let next = first;

  function stopFor(error: unknown): void {
    if (isBudgetError(error)) {
      withinBudget = false;
      return;
    }
    errors.push(error);
    job.fail(error);
  }

  function start(): void {
    const slot: { result?: Result } = {};
    slots.push(slot);
    const item: Promise<void> = work(next++)
      .then((result) => {
        slot.result = result;
      }, stopFor)
      .finally(() => running.delete(item));
    running.add(item);
  }

  const hasRoom = (): boolean => running.size < job.concurrency && slots.length < LOOKAHEAD * job.concurrency;
  const waiting = (): (Result | undefined)[] => slots.map(({ result }) => result);
  try {
    while (errors.length === 0) {
      const ready = slots[0]?.result;
      if (ready !== undefined) {
        slots.shift();
        if (!(await take(ready))) break;
      } else if (withinBudget && hasRoom() && isNeeded(next, waiting())) start();
      else if (running.size > 0) await Promise.race(running);
      else break;
    }
  } catch (error) {
    stopFor(error);
  }
  await Promise.all(running);
  if (errors.length > 0) throw errors[0];
  return withinBudget;
}
