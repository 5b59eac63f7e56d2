import type { Program } from "../world.js";
import { BUTFOR_WORLD, PIP, SITE } from "./python-modules.js";
import type { Places, Tree } from "./sandbox.js";

export const SCRIPTS = { python: "script.py", sh: "script.sh" };

/** The files beside the workspace: the program, its modules and ours. */
export function supportFiles({ language, code, modules = {} }: Program): Tree {
  const files: [string, string][] = Object.entries(modules).map(([name, source]) => {
    if (!/^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/.test(name))
      throw new Error(`${JSON.stringify(name)} cannot be the name of a Python module.`);
    const isPackage = Object.keys(modules).some((other) => other.startsWith(`${name}.`));
    return [`modules/${name.replaceAll(".", "/")}${isPackage ? "/__init__" : ""}.py`, source];
  });
  files.push([SCRIPTS[language], code], ["sitecustomize.py", SITE], ["butfor_world.py", BUTFOR_WORLD], ["pip.py", PIP]);
  return new Map(files.map(([path, text]) => [path, Buffer.from(text)]));
}

/** The whole environment of a program, but for `PATH`. */
export function programEnvironment(places: Places): Record<string, string> {
  return {
    HOME: places.temporary,
    TMPDIR: places.temporary,
    LANG: "C.UTF-8",
    TZ: "UTC",
    PYTHONPATH: `${places.support}:${places.support}/modules`,
    PYTHONHASHSEED: "0",
    PYTHONUTF8: "1",
    PYTHONDONTWRITEBYTECODE: "1",
    BUTFOR_WORKSPACE: places.workspace,
    BUTFOR_NOTES: places.notes,
  };
}
