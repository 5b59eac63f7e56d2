import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { refuse } from "../../../trajectory/errors.js";
import type { Interpreter } from "./interpreter.js";
import { isWithin } from "./path.js";

/** Programs and libraries only: not all of /usr, where containers keep projects, nor all of /etc. */
const SYSTEM = [
  ...["bin", "sbin", "lib", "lib32", "lib64"].flatMap((name) => [`/${name}`, `/usr/${name}`]),
  ...["libexec", "share", "include", "local/bin", "local/lib", "local/lib64"].map((name) => `/usr/${name}`),
  ...["alternatives", "ld.so.cache", "fonts", "matplotlibrc", "mime.types"].map((name) => `/etc/${name}`),
];

/** A prefix can be a project's folder or a home folder, so only these parts of it are shown. */
const PREFIX_PARTS = ["bin", "lib", "lib64", "pyvenv.cfg", "share/zoneinfo"];

/** bwrap's arguments for the read-only part of the file system, which is the same for every program. */
export function systemMounts(
  { prefixes, userSite }: Pick<Interpreter, "prefixes" | "userSite">,
  others: readonly string[] = [],
): string[] {
  const python = prefixes.flatMap((prefix) => PREFIX_PARTS.map((part) => join(prefix, part)));
  const paths = [...new Set([...SYSTEM, ...python, ...(userSite ? [userSite] : []), ...others])];
  return paths
    .filter((path) => !paths.some((other) => path.startsWith(`${other}/`)))
    .flatMap((path) => {
      const stat = lstatSync(path, { throwIfNoEntry: false });
      if (!stat) return [];
      return stat.isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path];
    });
}

/** Refuses bwrap's arguments if they show one of these files, by whichever links either is reached. */
export function checkHides(mounts: readonly string[], secrets: readonly string[]): void {
  const shown = mounts.filter((path, index) => mounts[index - 1] === "--ro-bind" && existsSync(path));
  const places = shown.map((path) => realpathSync(path));
  for (const secret of secrets.filter(existsSync).map((path) => realpathSync(path))) {
    const place = places.find((path) => isWithin(secret, path));
    if (place)
      refuse(`The sandbox shows ${place}, so agents could read the answers in ${secret}. Keep that elsewhere.`);
  }
}

/** What precedes a command, to run it with no network and no files but `temporary` and those of bwrap's `options`. */
export function bubblewrapCommand(
  bwrap: string,
  temporary: string,
  options: string[],
  workingFolder: string,
): string[] {
  return [
    [bwrap, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "sandbox"],
    ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"],
    // Before the system's mounts, which may lie under /tmp.
    ["--bind", temporary, "/tmp", "--bind", temporary, "/dev/shm"],
    options,
    // Both lie in memory, where nothing would limit what is written.
    ["--remount-ro", "/dev", "--remount-ro", "/"],
    ["--chdir", workingFolder, "--"],
  ].flat();
}
