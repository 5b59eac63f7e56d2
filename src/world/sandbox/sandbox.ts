/** Where a program sees its files, and ours. */
export const WORKSPACE = "/workspace";
export const SUPPORT = "/butfor";
/** A file of JSON lines through which our Python modules speak to the host. */
export const NOTES = "/butfor-notes";

export interface Places {
  workspace: string;
  support: string;
  notes: string;
  temporary: string;
}

export const PLACES_INSIDE: Places = { workspace: WORKSPACE, support: SUPPORT, notes: NOTES, temporary: "/tmp" };

export const CLOCK_START = Date.UTC(2025, 0, 1);

export const MEBIBYTE = 2 ** 20;
export const LIMITS = {
  /** For each of standard output and standard error. */
  outputBytes: 32 * 1024,
  workspaceBytes: 256 * MEBIBYTE,
  workspaceFiles: 10_000,
  memoryBytes: 2048 * MEBIBYTE,
};

/** Relative path to content. A folder's path ends in `/`, and may be left out unless the folder is empty. */
export type Tree = Map<string, Uint8Array>;

export interface Job {
  language: "python" | "sh";
  files: Tree;
  /** The program, its modules and ours. */
  support: Tree;
  timeoutSeconds: number;
  signal?: AbortSignal;
}

export interface Finished {
  exitCode: number;
  output: string;
  files: Tree;
  /** Links and special files, which a workspace cannot hold. */
  dropped: string[];
  notes: string;
}

export type Limit = "time" | "memory" | "workspace";
export type Ending = Finished | { exceeded: Limit };

export interface Sandbox {
  /** For prompts: the languages and packages. */
  readonly description: string;
  /** Throws if the sandbox itself fails. Whatever the program does is an `Ending`. */
  execute(job: Job): Promise<Ending>;
  close(): Promise<void>;
}

/** A limit in seconds as a delay that a timer can hold. */
export function timerDelay(seconds: number): number {
  return Math.min(seconds * 1000, 2 ** 31 - 1);
}

export function outgrows(files: number, bytes: number): boolean {
  return files > LIMITS.workspaceFiles || bytes > LIMITS.workspaceBytes;
}

/** Modes are not kept, so a script is executable by its first line. */
export function modeOf(content: Uint8Array): number {
  return content[0] === 0x23 && content[1] === 0x21 ? 0o755 : 0o644;
}
