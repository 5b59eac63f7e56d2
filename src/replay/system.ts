import type { JsonObject } from "../trajectory/json.js";
import type { SystemRef } from "../trajectory/run.js";
import type { Driver } from "./driver.js";

/** A team of any kind. */
export interface System {
  readonly name: string;
  readonly version: string;
  /** A command brings what its runs store of it. It names its own models, and may have a `check` in place of a scorer. */
  readonly program?: {
    path: string | undefined;
    options: JsonObject;
    /** Whether its runs can read this file. */
    shows(path: string): boolean;
  };
  /** Its first version, under which the runs that it made go on. Run ids, and so seeds, are that one's. */
  readonly first?: System;
  driver(): Driver;
}

/** The system as it was at a version, if it keeps that. */
export const atVersion = (system: System, version: string | undefined): System =>
  system.first && system.first.version === version ? system.first : system;

/** How a run's id names its system. It outlasts a new version that keeps the first, so no run is paid for twice. */
export const lineageOf = (system: System): string[] => [system.name, (system.first ?? system).version];

/** How a run names its system. */
export function refOf(system: System, options: JsonObject, path: string | undefined): SystemRef {
  const { name, version } = system;
  const fingerprint = system.driver().fingerprint();
  return {
    name,
    version,
    options,
    ...(path !== undefined && { path }),
    ...(fingerprint !== undefined && { fingerprint }),
  };
}
