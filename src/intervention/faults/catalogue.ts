import { z } from "zod";
import { loadUserModule } from "../../files/load-module.js";
import { messageOf, parseInput, refuse } from "../../trajectory/errors.js";
import type { FaultChoice } from "./choice.js";
import { replacingOne } from "./edits.js";
import type { Fault, RuleFault } from "./fault.js";
import { RULE_FAULTS } from "./rules.js";
import { WRITTEN_FAULTS } from "./written.js";

const entrySchema = z.strictObject({
  name: z.string().regex(/^[a-z][a-z0-9-]*$/, "use lower-case letters, digits and hyphens"),
  turns: z.array(z.string()).min(1).optional(),
  instruction: z.string().min(1).optional(),
  find: z.string().min(1).optional(),
  replace: z.string().optional(),
  variants: z.custom<RuleFault["variants"]>((value) => typeof value === "function", "expected a function").optional(),
});

function faultOf({ name, turns, instruction, find, replace, variants }: z.infer<typeof entrySchema>): Fault {
  if ([instruction, find ?? replace, variants].filter((way) => way !== undefined).length === 1) {
    if (instruction !== undefined) return { name, turns, instruction };
    if (variants) return { name, turns, variants };
    if (find !== undefined && replace !== undefined) {
      const pattern = patternOf(name, find);
      return { name, turns, variants: ({ action }) => replacingOne(action, pattern, replace) };
    }
  }
  refuse(`Give the fault ${name} one of: "instruction", "find" with "replace", or "variants".`);
}

function patternOf(name: string, find: string): RegExp {
  try {
    return new RegExp(find, "gm");
  } catch (error) {
    refuse(`The "find" of the fault ${name} is not valid: ${messageOf(error)}.`);
  }
}

const faultsIn = (list: unknown, what: string): Fault[] => parseInput(z.array(entrySchema), list, what).map(faultOf);

/** The built-in faults and the user's. One with a built-in's name takes its place. */
export async function loadFaults({ extra, module, only }: FaultChoice = {}): Promise<Fault[]> {
  const own = [
    ...(extra === undefined ? [] : faultsIn(extra, "The list of faults")),
    ...(module === undefined ? [] : faultsIn(await loadUserModule(module), `The list of faults in ${module}`)),
  ];
  const twice = own.find(({ name }, index) => own.findIndex((other) => other.name === name) < index);
  if (twice) refuse(`Two faults are named ${twice.name}. Rename one.`);
  const all = new Map([...RULE_FAULTS, ...WRITTEN_FAULTS, ...own].map((fault) => [fault.name, fault]));
  const unknown = only?.length === 0 ? "" : only?.find((name) => !all.has(name));
  if (unknown !== undefined) refuse(`There is no fault "${unknown}". The faults are ${[...all.keys()].join(", ")}.`);
  return [...all.values()].filter(({ name }) => only?.includes(name) ?? true);
}
