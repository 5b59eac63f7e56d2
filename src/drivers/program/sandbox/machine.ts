import { realpathSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { z } from "zod";
import { messageOf, refuse } from "../../../trajectory/errors.js";
import { askPython, pythonSchema } from "../../../world/sandbox/native/interpreter.js";
import { findOnPath } from "../../../world/sandbox/native/path.js";

const MODULES = `
libraries = tuple(os.path.join(prefix, "lib") for prefix in prefixes) + (user_site,)
projects = [path for path in sys.path if os.path.isdir(path) and not path.startswith(libraries)]
modules = [os.path.join(path, name) for path in projects for name in os.listdir(path)]
modules = [path for path in modules if path.endswith(".py") or os.path.exists(path + "/__init__.py")]
for name, finder in list(sys.modules.items()):
    if name.startswith("__editable__"):
        modules += [path if os.path.exists(path) else path + ".py" for path in getattr(finder, "MAPPING", {}).values()]
facts["modules"] = modules
from pathlib import Path
read = lambda path: path.read_text(errors="replace") if path.exists() else ""
infos = [origin.parent for path in sys.path for origin in Path(path).glob("*.dist-info/direct_url.json")]
infos = [info for info in infos if "conda" not in read(info / "INSTALLER")]
tops = {(info.parent, line.split(",")[0].split("/")[0]) for info in infos for line in read(info / "RECORD").split()}
facts["copies"] = sorted(str(parent / top) for parent, top in tops if top.strip("."))
`;

const installedSchema = pythonSchema.extend({
  /** Of projects installed in place. Only these are shown of such a folder, which may hold tasks and keys. */
  modules: z.array(z.string()),
  /** Of projects installed from a folder or a repository, whose data came along. */
  copies: z.array(z.string()),
});

/** What a command needs of this machine. */
export interface Installation extends z.infer<typeof installedSchema> {
  /** Folders for its PATH. */
  bins: string[];
}

export const isPython = (executable: string): boolean => /^(python|pypy)[\d.]*$/.test(basename(executable));

async function probe(python: string, cwd: string): Promise<z.infer<typeof installedSchema>> {
  return installedSchema.parse(await askPython(python, MODULES, cwd));
}

/** `isOwn` says that `name` is one of the program's files, which may itself start Python. */
export async function findInstallation(name: string, folder: string, isOwn: boolean): Promise<Installation> {
  const path = isOwn ? undefined : findOnPath(name.includes("/") ? resolve(folder, name) : name);
  if (!isOwn && path === undefined) {
    const where = name.includes("/") ? `in ${folder}` : "on the PATH";
    refuse(`The program cannot start: there is no ${name} ${where}. Activate its environment, or give its path.`);
  }
  if (path !== undefined && isPython(path)) {
    const python = await probe(path, folder).catch((error: unknown) => {
      const cause = String(Object(error).stderr || messageOf(error));
      return refuse(`The program cannot start: ${path} does not run.\n${cause.trim().slice(-400)}`);
    });
    return { ...python, bins: [dirname(python.executable)] };
  }
  const beside = path && findOnPath(resolve(dirname(path), "python3"));
  const usual = path && /^(\/usr)?\/bin$/.test(dirname(path));
  const python = await probe((!usual && beside) || "python3", folder).catch(() => undefined);
  const own = path === undefined ? [] : [path, realpathSync(path)];
  return {
    executable: path ?? name,
    prefixes: [...(python?.prefixes ?? []), ...own.map((file) => dirname(dirname(file)))],
    userSite: python?.userSite ?? null,
    modules: [...(python?.modules ?? []), ...own.filter((file) => basename(dirname(file)) !== "bin")],
    copies: python?.copies ?? [],
    bins: [...(python ? [python.executable] : []), ...(usual ? [] : own)].map((file) => dirname(file)),
  };
}
