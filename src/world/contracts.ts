import type { Models } from "../models/contracts.js";
import type { Emit } from "../trajectory/events.js";
import type { Json } from "../trajectory/json.js";
import type { WorldSettings } from "../trajectory/settings.js";
import type { Page } from "../trajectory/task.js";
import type { World } from "./world.js";

/** Path to content hash; an empty folder's path ends in `/`. Never changed in place, so branches can share one. */
export type Workspace = Readonly<Record<string, string>>;

/** Where the world keeps contents and first results. `scope` is the task's key. */
export interface WorldStore {
  /** Returns the content's hash. */
  saveBlob(scope: string, content: Uint8Array): string;
  loadBlob(hash: string): Uint8Array;
  findFrozen(scope: string, key: string): Json | undefined;
  /** The first result saved under a key wins, also across processes, and is returned. */
  freeze(scope: string, key: string, result: Json): Json;
}

export interface WorldsOptions {
  store: WorldStore;
  models: Pick<Models, "embed" | "describeImage">;
  signal: AbortSignal;
  emit: Emit;
}

export interface StepWorldOptions {
  scope: string;
  settings: WorldSettings;
  pages: readonly Page[];
  workspace: Workspace;
  /** What `prepare` returned when the run began. With it, installing a package unfreezes code for new runs only. */
  environment?: string;
  /** Reach no network and no model: throw `NotFrozen` for what would need one. */
  offline?: boolean;
}

/** The world as one step sees it. */
export interface StepWorld {
  readonly world: World;
  workspace(): Workspace;
  /** Such as `missing-package:pandas`. Throws what any request threw: a team that caught that has no outcome either. */
  flags(): string[];
}

export class NotFrozen extends Error {
  override readonly name = "NotFrozen";
}

/** All the worlds of one job. */
export interface Worlds {
  /** The files that hold gold answers. Add them before a sandbox is opened, which must then show none of them. */
  readonly secrets: string[];
  /** Checks that the settings can work here, or throws an `input` error. Returns `Assignment.environment`. */
  prepare(settings: WorldSettings): Promise<string>;
  /** Called for every step, so it is cheap. */
  open(options: StepWorldOptions): StepWorld;
  /** What a driver with a world of its own opens once a job, and is closed with the rest. */
  keep<T extends { close(): Promise<void> }>(key: string, open: () => Promise<T>): Promise<T>;
  close(): Promise<void>;
}
