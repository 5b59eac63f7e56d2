import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { z } from "zod";
import { messageOf, refuse } from "../../../trajectory/errors.js";

const PROBE = `
import sys
sys.path = [path for path in sys.path if path]
import json, os, site

links = [sys.executable]
while os.path.islink(links[-1]):
    links.append(os.path.normpath(os.path.join(os.path.dirname(links[-1]), os.readlink(links[-1]))))
prefixes = [sys.prefix, sys.base_prefix] + [os.path.dirname(os.path.dirname(link)) for link in links]
user_site = site.getusersitepackages()
facts = {
    "executable": sys.executable,
    "prefixes": sorted(set(prefixes + [os.path.realpath(prefix) for prefix in prefixes])),
    "userSite": user_site if user_site in sys.path else None,
}
`;

export const pythonSchema = z.object({
  executable: z.string().min(1),
  /** The installations that it draws on: a virtual environment and its base. */
  prefixes: z.array(z.string()),
  userSite: z.string().nullable(),
});

/** Asks the interpreter itself, since it may be a version manager's shim. `more` is Python that adds to `facts`. */
export async function askPython(python: string, more: string, cwd?: string): Promise<unknown> {
  // Programs do not inherit PYTHONPATH, so its packages must not be promised.
  const env = { ...process.env, PYTHONPATH: undefined };
  const code = `${PROBE}${more}print(json.dumps(facts))`;
  return JSON.parse((await promisify(execFile)(python, ["-c", code], { cwd, env, timeout: 60_000 })).stdout);
}

const PACKAGES = `
from importlib import metadata
facts["version"] = "%d.%d" % sys.version_info[:2]
facts["packages"] = sorted({(found.metadata["Name"] or "").lower() for found in metadata.distributions()} - {""})
`;

const interpreterSchema = pythonSchema.extend({ version: z.string(), packages: z.array(z.string()) });
export type Interpreter = z.infer<typeof interpreterSchema>;

/** The `python3` on the user's PATH. */
export async function findInterpreter(sandbox: string): Promise<Interpreter> {
  try {
    return interpreterSchema.parse(await askPython("python3", PACKAGES));
  } catch (error) {
    const cause = messageOf(error).trim().split("\n").at(-1);
    refuse(
      `The ${sandbox} sandbox needs python3 (3.8 or later) on the PATH: ${cause}. Install it, or use the embedded sandbox.`,
    );
  }
}

const MAX_LISTED = 40;
const WELL_KNOWN = new Set(
  `beautifulsoup4 biopython chess geopy lxml matplotlib mpmath networkx nltk numpy opencv-python openpyxl pandas
   pdfminer.six pdfplumber pillow polars pyarrow pymupdf pypdf pypdf2 python-dateutil python-docx python-pptx pytz
   pyyaml requests scikit-image scikit-learn scipy seaborn shapely spacy statsmodels sympy tabulate torch
   xlrd`.split(/\s+/),
);

export function describeInterpreter({ version, packages }: Interpreter): string {
  const listed = packages.length <= MAX_LISTED ? packages : packages.filter((name) => WELL_KNOWN.has(name));
  const unlisted = packages.length - listed.length;
  const names = unlisted > 0 ? [...listed, `${unlisted} more that \`pip list\` shows`] : listed;
  const has = names.length > 0 ? `its standard library and these packages: ${names.join(", ")}` : "no packages";
  return `Code runs as Python ${version} or as a bash script. Python has ${has}.`;
}
