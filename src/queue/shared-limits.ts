import type { LimitFunction } from "p-limit";
import type { Budget, Charge } from "../models/budget.js";
import type { SharedLimits } from "../models/contracts.js";
import { ButforError } from "../trajectory/errors.js";
import type { Account } from "./account.js";

interface Sharing {
  account: Account;
  budget: Budget;
  /** The worker's places for calls in flight, which all its jobs share. */
  places: LimitFunction;
  /** Sends the job's new rows to Redis. */
  save(): Promise<void>;
  onCall(): void;
}

/** Holds one job's calls to its worker's places and to its command's budget and back-off. */
export function shareLimits({ account, budget, places, save, onCall }: Sharing): SharedLimits {
  const inFlight = new Set<Promise<unknown>>();

  async function settle<T>(call: (onCharge: (charge: Charge) => void) => Promise<T>): Promise<T> {
    let charge: Charge | undefined;
    try {
      return await call((made) => {
        charge = made;
      });
    } finally {
      // The place is held until the reply is in Redis, so a kill loses no more calls than there are places.
      await (charge ? Promise.all([account.charge(charge), save()]) : account.release());
    }
  }

  return {
    async spend(call) {
      onCall();
      const made = await places(async () => {
        if (!(await account.claim(budget))) return undefined;
        const flight = settle(call);
        inFlight.add(flight);
        return { value: await flight.finally(() => inFlight.delete(flight)) };
      });
      if (made) return made.value;
      // Stopping the job would cancel them, and they are paid for.
      await Promise.allSettled(inFlight);
      throw new ButforError("interrupted", "Its command has ended.");
    },
    // If Redis fails here, it also fails the next attempt.
    backOff: (ms) => void account.pause(ms).catch(() => {}),
    heldBack: () => account.pauseLeft(),
  };
}
