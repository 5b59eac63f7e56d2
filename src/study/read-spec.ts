import { dirname, resolve } from "node:path";
import { type Document, isMap, isNode, isScalar, isSeq } from "yaml";
import type { z } from "zod";
import { isTeamFile } from "../drivers/program/load.js";
import { withoutFence } from "../files/decode-text.js";
import { isModulePath } from "../files/load-module.js";
import { parseOneYaml } from "../files/parse-yaml.js";
import { readText } from "../files/records/file.js";
import { BadRecord } from "../files/records/record.js";
import { type Spec, specSchema } from "./spec.js";

/** Where a field is written, or else the nearest thing that holds it. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  if (path.length === 0) return document.contents?.range?.[0] ?? 0;
  const holder = path.length === 1 ? document.contents : document.getIn(path.slice(0, -1), true);
  const node = isMap(holder)
    ? holder.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}

const fieldName = (path: readonly PropertyKey[]): string =>
  path.map((key, index) => (typeof key === "number" ? `[${key}]` : `${index > 0 ? "." : ""}${String(key)}`)).join("");

function explained(issue: z.core.$ZodIssue): { path: PropertyKey[]; message: string } {
  const { path, input } = issue;
  if (issue.code === "unrecognized_keys") {
    return {
      path: [...path, ...issue.keys.slice(0, 1)],
      message: "there is no such field here. Check its spelling and indentation",
    };
  }
  if (issue.code === "invalid_type" && input === undefined) return { path, message: "it is missing. Add it" };
  if (issue.code === "invalid_type" && input === null) {
    const empty = issue.expected === "object" ? ", write {} for the defaults," : "";
    return { path, message: `it is empty. Give it a value${empty} or remove it` };
  }
  const found = ["string", "number", "boolean"].includes(typeof input)
    ? ` (found ${JSON.stringify(input).slice(0, 60)})`
    : "";
  return { path, message: `${issue.message}${found}` };
}

/** A run id such as 0012 or 12e4 is text, whatever YAML makes of it. */
function keepIdsAsTyped(document: Document): void {
  const runs = document.get("runs", true);
  for (const node of isSeq(runs) ? runs.items : [runs]) {
    if (isScalar(node) && typeof node.value === "number") node.value = node.source;
  }
}

function withPathsFrom(folder: string, spec: Spec, packs: readonly string[]): Spec {
  const paths: Partial<Spec> = {};
  for (const field of ["system", "scorer", "tasks", "team", "attachments"] as const) {
    const value = spec[field];
    if (value === undefined || (field === "tasks" && packs.includes(value))) continue;
    if ((field !== "system" && field !== "scorer") || isModulePath(value) || isTeamFile(value))
      paths[field] = resolve(folder, value);
  }
  const interventions = spec.interventions.map((one) =>
    one.kind === "fault" && one.module !== undefined ? { ...one, module: resolve(folder, one.module) } : one,
  );
  return { ...spec, ...paths, interventions };
}

/** Reads YAML or JSON. Paths are taken from the file's folder; `packs` are names of tasks that are no paths. */
export async function readSpec(file: string, packs: readonly string[]): Promise<Spec> {
  const yaml = parseOneYaml(withoutFence(await readText(file, "YAML or JSON")), file);
  const placeAt = (offset: number): string => `${file}, line ${yaml?.lineAt(offset) ?? 1}`;
  if (!yaml || !isMap(yaml.document.contents)) {
    throw new BadRecord(placeAt(0), 'a study is a list of fields, such as "tasks: mixed", and this has none.');
  }
  const { document } = yaml;
  keepIdsAsTyped(document);
  const parsed = specSchema.safeParse(yaml.value(), { reportInput: true });
  if (parsed.success) return withPathsFrom(dirname(file), parsed.data, packs);
  // A misspelt field also shows as a missing one, which says less.
  const { issues } = parsed.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue);
  const { path, message } = explained(issue);
  throw new BadRecord(placeAt(offsetOf(document, path)), `${path.length > 0 ? `${fieldName(path)}: ` : ""}${message}.`);
}
