import { callersFingerprint } from "../../files/fingerprint.js";
import type { Driver } from "../../replay/driver.js";
import type { System as Driven } from "../../replay/system.js";
import { refuse } from "../../trajectory/errors.js";
import { turnsDriver } from "./driver.js";
import type { System } from "./system.js";

export function driven<State extends object, Options>(
  system: System<State, Options>,
  fingerprint: string | undefined,
): System<State, Options> & Driven {
  // It goes by `this`, so that a variant made by spreading a system is driven as itself.
  function driver(this: System): Driver {
    return turnsDriver(this, fingerprint);
  }
  return { ...system, driver };
}

export function defineSystem<State extends object, Options = unknown>(
  system: System<State, Options>,
): System<State, Options> & Driven {
  const missing = [
    ...(["name", "version"] as const).filter((key) => typeof system[key] !== "string" || system[key] === ""),
    ...(["start", "next", "answer"] as const).filter((key) => typeof system[key] !== "function"),
    ...(Object.keys(system.turns ?? {}).length === 0 ? ["turns"] : []),
  ];
  if (missing.length > 0) refuse(`The system lacks ${missing.join(", ")}.`);
  for (const [name, definition] of Object.entries(system.turns)) {
    const decides = ["action", "view", "decide"].some((key) => key in definition);
    const needed = decides ? ["agent", "action", "view", "decide", "apply"] : ["agent", "apply"];
    const absent = needed.filter((key) => !(key in definition));
    if (absent.length > 0) refuse(`Turn "${name}" of ${system.name} lacks ${absent.join(", ")}.`);
  }
  return isDriven(system) ? system : driven(system, callersFingerprint());
}

const isDriven = (value: object): value is Driven => "driver" in value;

/** A system of any kind, or a definition of one. */
export type GivenSystem = Driven | System;

export const isSystem = (value: unknown): value is GivenSystem =>
  typeof Object(value).driver === "function" || "turns" in Object(value);

export const checkedSystem = (value: GivenSystem): Driven => ("turns" in value ? defineSystem(value) : value);
