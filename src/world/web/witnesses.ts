import { once } from "node:events";
import { connect, isIP } from "node:net";
import type { Guard } from "./guard.js";
import { withDeadline } from "./trouble.js";
import { portOf } from "./url.js";

const KEPT = 3;
const PATIENCE_MS = 10_000;

/** Tells a site that is gone from a network that is down, by the sites that answered last. */
export interface Witnesses {
  answered(url: URL): void;
  /** The state of the network, just after `url` gave no answer. */
  network(url: URL): Promise<"up" | "down" | "unknown">;
}

export function createWitnesses(guard: Guard, job: AbortSignal): Witnesses {
  const ports = new Map<string, number>();
  const everAnswered = new Set<string>();

  const accepts = ([host, port]: [string, number]): Promise<boolean> =>
    withDeadline(PATIENCE_MS, job, async (signal) => {
      const socket = connect({ host, port, ...(await guard(host, port)) });
      await once(socket, "connect", { signal }).finally(() => socket.destroy());
      return true;
    }).catch(() => false);

  return {
    answered(url) {
      const { hostname } = url;
      // These work with no DNS, so they prove nothing.
      if (hostname === "localhost" || hostname.startsWith("[") || isIP(hostname)) return;
      everAnswered.add(hostname);
      ports.delete(hostname);
      ports.set(hostname, portOf(url));
      for (const old of [...ports.keys()].slice(0, -KEPT)) ports.delete(old);
    },
    async network({ hostname }) {
      const reached = await Promise.all([...ports].map(accepts));
      // One site alone may be down by itself.
      if (reached.length > 1 && !reached.includes(true)) return "down";
      return reached.length > 0 && !reached.includes(false) && !everAnswered.has(hostname) ? "up" : "unknown";
    },
  };
}
