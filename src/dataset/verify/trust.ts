import { isProgram, storedProgram } from "../../drivers/program/system.js";
import type { Job } from "../../job/job.js";
import type { Recording } from "../../replay/record.js";
import { atVersion } from "../../replay/system.js";
import { hashesOfModule } from "../../scoring/user-scorer.js";
import { ButforError } from "../../trajectory/errors.js";
import type { Settings, WorldSettings } from "../../trajectory/settings.js";
import type { Scorer } from "../../trajectory/task.js";
import type { Failure } from "../folder/format.js";
import { portableScorer, portableSettings } from "../generate/portable.js";

/** What the user lends to a dataset. It comes from a stranger, so no code or address that it names is ever used. */
export interface Trust {
  /** Systems that are not built in. */
  systems?: readonly Pick<Recording, "system" | "path">[] | undefined;
  /** The path of a scorer module. */
  scorer?: string | undefined;
  /** For fresh replays. */
  world?: Partial<Pick<WorldSettings, "sandbox" | "web" | "search" | "allowHosts" | "render">> | undefined;
}

/** Something that a check needs and does not have, with the way to give it. */
export interface Lack {
  lacks: string;
}

export async function trustedSystem(
  job: Job,
  { systems }: Trust,
  { run }: Failure,
): Promise<Pick<Recording, "system" | "path"> | Lack> {
  const { name, version, options } = run.system;
  const given = systems?.find(({ system }) => system.name === name);
  const found = given?.system ?? (await job.findSystem({ name }).catch(() => undefined));
  const system = found && atVersion(found, version);
  if (system?.version === version) return { system, path: given?.path };
  // Its steps are read without it. With no path, it cannot be run.
  if (isProgram(options)) return { system: storedProgram({ name, version, options }), path: undefined };
  return {
    lacks: `Logs were not compared with their steps: that takes the system ${name}, version ${version}. If you trust its code, name it with --system.`,
  };
}

export function trustedScorer({ scorer: path }: Trust, { task: { scorer } }: Failure): Scorer | Lack {
  if (scorer.name !== "module") return portableScorer(scorer);
  if (path !== undefined && hashesOfModule(path).includes(scorer.hash)) return { ...scorer, path };
  return {
    lacks: `Outcomes were not scored again: that takes the scorer module with the hash ${scorer.hash}. If you trust its code, name it with --scorer.`,
  };
}

/** The replays' recorded settings. Whatever in them reaches outside the sandbox must be asked for by the user. */
export function trustedSettings({ world = {} }: Trust, { replaySettings }: Failure): Settings {
  const settings = portableSettings(replaySettings);
  const recorded = settings.world;
  const refusal = (what: string, flag: string): ButforError =>
    new ButforError("input", `This dataset was made with ${what}. To replay it so, pass ${flag}.`);
  if (recorded.sandbox === "host" && !world.sandbox)
    throw refusal("code running on the host", "--sandbox host, or choose another sandbox");
  if (recorded.web === "live" && !world.web) throw refusal("the live web", "--web live");
  const { sandbox = recorded.sandbox, web = recorded.web, search, allowHosts = [], render = false } = world;
  return { ...settings, world: { ...recorded, sandbox, web, search, allowHosts, render } };
}
