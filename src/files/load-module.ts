import { readFileSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { ButforError, messageOf, refuse } from "../trajectory/errors.js";

export const isModulePath = (text: string): boolean => /\.[cm]?[jt]s$/i.test(text);

export function readModuleSource(path: string): string {
  if (!isModulePath(path)) refuse(`${path} is not a module. Name a .js or .ts file.`);
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code === "ENOENT" ? "there is no such file" : messageOf(error);
    refuse(`Cannot read the module ${path}: ${cause}. Check the path.`);
  }
}

const SPECIFIER = /(?<=\b(?:from|import\(?|require\()\s*["'])[^"'\n]+(?=["'])/g;

/** The packages that a module imports and cannot find, with those of the files that it imports by path. */
export async function missingPackages(path: string): Promise<string[]> {
  const { createJiti } = await import("jiti");
  const files = new Set([resolve(path)]);
  const missing = new Set<string>();
  for (const file of files) {
    const jiti = createJiti(file, { fsCache: false });
    for (const specifier of readModuleSource(file).match(SPECIFIER) ?? []) {
      const found = jiti.esmResolve(specifier, { try: true });
      const isFile = specifier.startsWith(".") || isAbsolute(specifier);
      if (!isFile && !found) missing.add(specifier);
      if (isFile && found && isModulePath(found)) files.add(fileURLToPath(found));
    }
  }
  return [...missing];
}

/**
 * The default export of a user's .js or .ts file, evaluated afresh.
 * `provided` maps package names to modules that the file may import without installing them.
 */
export async function loadUserModule(path: string, provided: Record<string, unknown> = {}): Promise<unknown> {
  const source = readModuleSource(path);
  const filename = resolve(path);
  const { createJiti } = await import("jiti");
  const jiti = createJiti(filename, { fsCache: false, moduleCache: false, virtualModules: provided });
  let exported: unknown;
  try {
    // Node's own loader would keep serving the first version of an edited file.
    exported = await jiti.evalModule(source, { filename, async: true, forceTranspile: true });
  } catch (error) {
    const cause = messageOf(error).split("\nRequire stack")[0]?.replace(/\s+/g, " ").trim().replace(/\.$/, "");
    throw new ButforError("input", `Cannot load ${path}: ${cause}. Fix the module and try again.`, { cause: error });
  }
  const fields: Record<string, unknown> = Object(exported);
  if (Object.hasOwn(fields, "default") && fields.default !== undefined) return fields.default;
  const isCommonJsValue = !Object.hasOwn(fields, "__esModule") && /\bmodule\.exports\s*=/.test(source);
  if (isCommonJsValue) return exported;
  refuse(`${path} has no default export. Add "export default" to what it defines.`);
}
