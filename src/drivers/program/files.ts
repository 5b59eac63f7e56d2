import { existsSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, normalize, relative, resolve } from "node:path";
import { refuse } from "../../trajectory/errors.js";
import { isWithin } from "../../world/sandbox/native/path.js";
import { outgrows } from "../../world/sandbox/sandbox.js";

/** A command with what it needs of the user's files. */
export interface Bundle {
  /** Its paths are relative to the run's folder. */
  command: string[];
  /** By their paths from the user's folder. */
  files: Map<string, Buffer>;
  /** Files that its code names, and that are not among them. */
  leftOut: string[];
}

const IMPORT = /^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*\)|[^\n#;]+)/gm;
const QUOTED = /["']([\w./-]{3,200})["']/g;
const NOT_FOUND = /no such file or directory(?::|, \w+) '([^'\n]+)'/gi;
export const SOURCE = /\.(py|sh|[cm]?[jt]s)$/;

/** Where a file lies in a run, from the run's folder. What is outside the user's folder goes beside it. */
export const placeOf = (path: string): string =>
  path.startsWith("../") ? `../outside/${path.replaceAll("../", "")}` : path;

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    // An argument may be any text.
    return undefined;
  }
}

/** The user's files that an output says were not found. A path may have been put together as the program ran. */
export function lackedFiles(output: string, folder: string, { files, leftOut }: Bundle): string[] {
  if (!/No such file|ENOENT/.test(output)) return [];
  const told = [...output.matchAll(NOT_FOUND)]
    .map(([, path = ""]) => normalize(path.replace(/^\/butfor\/work\//, "")))
    .filter((path) => !files.has(path) && !/^\.\w/.test(basename(path)) && statOf(resolve(folder, path)));
  return [...new Set([...leftOut.filter((name) => output.includes(basename(name))), ...told])];
}

/** Keys, caches, stores and environments. */
function isPrivate(path: string): boolean {
  const marks = ["store.db", "pyvenv.cfg", "conda-meta"];
  return /^(\.|__pycache__$|node_modules$)/.test(basename(path)) || marks.some((mark) => existsSync(join(path, mark)));
}

/** The dotted names that Python source may import. */
function importsIn(source: string): string[] {
  return [...source.matchAll(IMPORT)].flatMap(([, from, list = ""]) => {
    const names = list.split(",").flatMap((item) => /[\w.]+/.exec(item.replace(/#.*/g, ""))?.[0] ?? []);
    return from === undefined ? names : [from, ...names.map((name) => `${from.replace(/\.?$/, ".")}${name}`)];
  });
}

/**
 * Takes what the command names, the Python modules that those import, and `listed`. Never the whole folder: the
 * task file and the keys lie there too. `withheld` is left out, unless it is a file that is named.
 */
export function bundle(
  folder: string,
  command: readonly string[],
  listed: readonly string[],
  withheld: ReadonlySet<string> = new Set(),
): Bundle {
  const files = new Map<string, Buffer>();
  const named = new Set<string>();
  const entered = new Set<string>();
  let bytes = 0;

  function takeModule(name: string, root: string, from: string): void {
    const dots = /^\.*/.exec(name)?.[0].length ?? 0;
    let path = dots > 0 ? resolve(from, "../".repeat(dots - 1)) : root;
    for (const part of name.split(".").filter((part) => part !== "")) {
      path = join(path, part);
      if (existsSync(join(path, "__init__.py"))) take(path, root);
      else if (existsSync(`${path}.py`)) take(`${path}.py`, root);
    }
  }

  /** `root` is where its imports are looked for. */
  function take(path: string, root: string): void {
    const key = relative(folder, path);
    const stat = statOf(path);
    if (stat?.isDirectory() && !withheld.has(key) && !entered.has(realpathSync(path))) {
      entered.add(realpathSync(path));
      for (const inner of readdirSync(path).map((name) => join(path, name)))
        if (!isPrivate(inner) && !withheld.has(relative(folder, inner))) take(inner, root);
    }
    if (!stat?.isFile() || files.has(key)) return;
    bytes += stat.size;
    if (outgrows(files.size, bytes))
      refuse(`With ${key}, the program's files are too much to copy for each run. List large ones under "mounts".`);
    const content = readFileSync(path);
    files.set(key, content);
    if (!SOURCE.test(path)) return;
    const source = content.toString();
    if (path.endsWith(".py")) for (const name of importsIn(source)) takeModule(name, root, dirname(path));
    for (const [, name = ""] of source.matchAll(QUOTED))
      for (const base of [folder, dirname(path)]) named.add(relative(folder, resolve(base, name)));
  }

  function placed(argument: string, index: number): string {
    if (command[index - 1] === "-m") takeModule(argument, folder, folder);
    const [, flag = "", value = ""] = /^(--[\w-]+=)?(.*)$/s.exec(argument) ?? [];
    const path = resolve(folder, value);
    const stat = value === "" || command[index - 1] === "-m" ? undefined : statOf(path);
    const isInstalled = index === 0 && (!value.includes("/") || basename(dirname(path)) === "bin");
    const isSurrounding = path === tmpdir() || (path !== folder && isWithin(folder, path));
    if (!(stat?.isFile() || stat?.isDirectory()) || isInstalled || isSurrounding) return argument;
    take(path, stat.isFile() ? dirname(path) : folder);
    if (!isAbsolute(value) && isWithin(path, folder)) return argument;
    return `${flag}./${placeOf(relative(folder, path))}`;
  }

  const inRun = command.map(placed);
  for (const name of listed) {
    const path = resolve(folder, name);
    if (!existsSync(path)) refuse(`"files" lists ${name}, but there is no ${path}.`);
    take(path, folder);
  }
  const isLeftOut = (name: string): boolean =>
    !files.has(name) &&
    ![...withheld].some((path) => isWithin(name, path)) &&
    !/(^|\/)\./.test(name) &&
    statOf(join(folder, name))?.isFile() === true;
  return { command: inRun, files, leftOut: [...named].filter(isLeftOut).sort() };
}
