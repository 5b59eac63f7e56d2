import { posix } from "node:path";
import { digest } from "../trajectory/hash.js";
import { remembered } from "../trajectory/remembered.js";
import type { Workspace } from "./contracts.js";
import { WORKSPACE } from "./sandbox/sandbox.js";

/** Path to content hash, or to null for what was deleted. */
export type Changes = readonly (readonly [string, string | null])[];

const MAX_NAME_BYTES = 255;
const MAX_PATH_BYTES = 800;

/** The path as the workspace spells it ("" for its root), or undefined if nothing there can have it. */
export function resolvePath(path: string): string | undefined {
  const relative = `${path}/`.startsWith(`${WORKSPACE}/`) ? `.${path.slice(WORKSPACE.length)}` : path;
  if (relative.startsWith("/") || /[\0\p{Surrogate}]/u.test(relative)) return undefined;
  const normal = posix.normalize(relative).replace(/\/$/, "");
  if (normal === ".") return "";
  const names = normal.split("/");
  // JSON parsers and the embedded sandbox's file system both lose the name `__proto__`.
  if (names[0] === ".." || names.includes("__proto__") || Buffer.byteLength(normal) > MAX_PATH_BYTES) return undefined;
  return names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES) ? undefined : normal;
}

export function hashAt(workspace: Workspace, path: string): string | undefined {
  return Object.hasOwn(workspace, path) ? workspace[path] : undefined;
}

export function filesOf(workspace: Workspace): string[] {
  return Object.keys(workspace)
    .filter((path) => !path.endsWith("/"))
    .sort();
}

/** The names in a folder, those of folders ending in `/`; undefined if there is no such folder. */
export function namesIn(workspace: Workspace, folder: string): string[] | undefined {
  const prefix = folder === "" ? "" : `${folder}/`;
  const inside = Object.keys(workspace).filter((path) => path.startsWith(prefix));
  if (inside.length === 0 && folder !== "") return undefined;
  const names = inside.map((path) => path.slice(prefix.length).replace(/\/.*/s, "/"));
  return [...new Set(names)].filter((name) => name !== "").sort();
}

export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\/(?!$)/g)].map((slash) => path.slice(0, slash.index));
}

/** Whether a file can have this path: it is no folder, and lies under no file. */
export function canHoldFile(workspace: Workspace, path: string): boolean {
  return namesIn(workspace, path) === undefined && !foldersAbove(path).some((above) => Object.hasOwn(workspace, above));
}

/** `name`, or else `name-2`, `name-3` and so on, with the number before the extension: the first that `fits`. */
export function firstFitting(name: string, fits: (candidate: string) => boolean): string {
  const extension = posix.extname(name);
  const stem = name.slice(0, name.length - extension.length);
  let candidate = name;
  for (let number = 2; !fits(candidate); number++) candidate = `${stem}-${number}${extension}`;
  return candidate;
}

export function applyChanges(workspace: Workspace, changes: Changes): Workspace {
  if (changes.every(([path, hash]) => (hashAt(workspace, path) ?? null) === hash)) return workspace;
  const next = new Map(Object.entries(workspace));
  for (const [path, hash] of changes) {
    if (hash === null) next.delete(path);
    else {
      next.set(path, hash);
      for (const above of foldersAbove(path)) next.delete(`${above}/`);
    }
  }
  return Object.fromEntries(next);
}

export function changesBetween(before: Workspace, after: Workspace): [string, string | null][] {
  const paths = [...new Set([...Object.keys(before), ...Object.keys(after)])].sort();
  return paths
    .filter((path) => hashAt(before, path) !== hashAt(after, path))
    .map((path) => [path, hashAt(after, path) ?? null]);
}

const digests = new WeakMap<Workspace, string>();

export const digestWorkspace = (files: Workspace): string => remembered(digests, files, () => digest(files));
