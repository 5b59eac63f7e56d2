import { lookup } from "node:dns/promises";
import { isIP, type LookupFunction } from "node:net";
import { refuse } from "../../trajectory/errors.js";
import { canonicalHost, classifyAddress } from "./address.js";
import { WebTrouble } from "./outcome.js";
import { noSuchHost } from "./trouble.js";

export type Resolver = (hostname: string) => Promise<string[]>;

/** Options that make a socket use the addresses that were checked, and never ask DNS again. */
interface Route {
  lookup: LookupFunction;
  autoSelectFamily: true;
  autoSelectFamilyAttemptTimeout: number;
}

/** Gives the route to a host, or throws a `WebTrouble` if an agent may not go there. */
export type Guard = (host: string, port: number) => Promise<Route>;

export const systemResolver: Resolver = async (hostname) =>
  (await lookup(hostname, { all: true })).map(({ address }) => address);

function parseAllowed(entry: string): { host: string; port?: number } {
  const [, name, port] = isIP(entry) ? ["", entry] : (/^(\[[\da-f:.]+\]|[^\s/:@*?#,]+)(?::(\d+))?$/i.exec(entry) ?? []);
  const host = name && canonicalHost(name);
  if (!host || Number(port) > 65_535) {
    const fix = "Give a host or host:port, such as localhost:8080, with no scheme, path or wildcard.";
    refuse(`--allow-host ${JSON.stringify(entry)} is not valid. ${fix}`);
  }
  return port === undefined ? { host } : { host, port: Number(port) };
}

function routeTo(addresses: string[]): Route {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  return {
    lookup: (_hostname, _options, done) => process.nextTick(done, null, found),
    autoSelectFamily: true,
    // Node's 250 ms gives up on distant servers.
    autoSelectFamilyAttemptTimeout: 2500,
  };
}

export function createGuard(allowHosts: readonly string[], resolve: Resolver): Guard {
  const allowed = allowHosts.map(parseAllowed);
  return async (name, port) => {
    const host = canonicalHost(name);
    if (!host) throw new WebTrouble("its host is not valid");
    const addresses = isIP(host) ? [host] : await resolve(host);
    if (addresses.length === 0) throw noSuchHost();
    if (allowed.some((entry) => entry.host === host && (entry.port ?? port) === port)) return routeTo(addresses);
    const forbidden = addresses.map(classifyAddress).find((found) => found !== "public");
    if (forbidden)
      throw new WebTrouble(`${host}:${port} is a ${forbidden} address, and the user has not allowed it`, {
        blocked: true,
      });
    return routeTo(addresses);
  };
}
