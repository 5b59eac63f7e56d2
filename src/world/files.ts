import { posix } from "node:path";
import { hasGap } from "./documents/gaps.js";
import type { Produced } from "./freezer.js";
import { descriptionSchema, type Reading, readingSchema } from "./results.js";
import { outgrows } from "./sandbox/sandbox.js";
import type { Step } from "./step.js";
import { applyChanges, canHoldFile, firstFitting, foldersAbove, hashAt, namesIn, resolvePath } from "./workspace.js";
import type { DocumentText, Problem } from "./world.js";

function badPath(path: string): Problem {
  return {
    ok: false,
    problem: `${JSON.stringify(path)} is not a path in the workspace. Use a relative path inside it.`,
  };
}

export function writeFile(step: Step, path: string, content: string | Uint8Array): Problem | undefined {
  const resolved = resolvePath(path);
  if (resolved === undefined) return badPath(path);
  if (path.endsWith("/") || !canHoldFile(step.workspace, resolved))
    return { ok: false, problem: `${JSON.stringify(path)} cannot be written: it is a folder, or lies under a file.` };
  const hash = step.services.store.saveBlob(step.scope, typeof content === "string" ? Buffer.from(content) : content);
  step.workspace = applyChanges(step.workspace, [[resolved, hash]]);
  return undefined;
}

/** Saves a download without overwriting another file, and returns its path. */
export function saveDownload(step: Step, name: string, hash: string): string {
  const path = firstFitting(shortName(name, "download"), (candidate) => {
    const present = hashAt(step.workspace, candidate);
    return present === undefined ? canHoldFile(step.workspace, candidate) : present === hash;
  });
  step.workspace = applyChanges(step.workspace, [[path, hash]]);
  return path;
}

/** A name from outside as one that is valid, and has room for a number. */
function shortName(name: string, fallback: string): string {
  const base = posix.basename(name);
  return resolvePath(Buffer.byteLength(base) > 200 ? fallback + posix.extname(base).slice(0, 10) : base) || fallback;
}

export async function readPath(step: Step, path: string): Promise<DocumentText | Problem> {
  const resolved = resolvePath(path);
  if (resolved === undefined) return badPath(path);
  const hash = hashAt(step.workspace, resolved);
  if (hash !== undefined) return readContent(step, resolved, hash);
  const names = namesIn(step.workspace, resolved);
  if (!names) return { ok: false, problem: `There is no file or folder ${JSON.stringify(path)} in the workspace.` };
  const prefix = resolved === "" ? "" : `${resolved}/`;
  const text = names.map((name) => `- ${prefix}${name}`).join("\n") || "This folder is empty.";
  return { ok: true, title: `Folder ${resolved || "."}`, text };
}

/** Reads content as the document at `path`. An archive is unpacked into a folder named after it. */
export async function readContent(step: Step, path: string, hash: string): Promise<DocumentText | Problem> {
  const { result } = await step.services.freeze(step, {
    key: ["document", path, hash],
    schema: readingSchema,
    produce: () => convert(step, path, hash),
  });
  if (!result.ok) {
    step.flags.add("unreadable-document");
    return result;
  }
  if ("image" in result) return describeImage(step, path, hash, result.image);
  const { extracted, ...document } = result;
  if (hasGap(document.text)) step.flags.add("unreadable-document");
  if (!extracted?.length) return document;
  return { ...document, text: `${document.text}\n\n${unpack(step, path, extracted)}` };
}

async function convert({ services: { store }, scope }: Step, path: string, hash: string): Promise<Produced<Reading>> {
  const { readDocument } = await import("./documents/read.js");
  const reading = await readDocument(path, store.loadBlob(hash));
  if (!reading.ok || "image" in reading) return { result: reading };
  const { extracted, ...document } = reading;
  if (!extracted) return { result: document };
  const files = Object.entries(extracted);
  const bytes = files.reduce((sum, [, content]) => sum + content.length, 0);
  if (outgrows(files.length, bytes))
    return { result: { ok: false, problem: `${path} cannot be read: its files would not fit in the workspace.` } };
  const saved = files.map(([name, content]): [string, string] => [name, store.saveBlob(scope, content)]);
  return { result: { ...document, extracted: saved } };
}

/** Overwrites nothing: a folder is used again only while it holds these very files. */
function unpack(step: Step, archive: string, entries: [string, string][]): string {
  const members = new Map(entries.map(([name, hash]) => [resolvePath(name) ?? "", hash]));
  const under = (folder: string): [string, string][] =>
    [...members]
      .filter(([name]) => name !== "" && resolvePath(`${folder}/${name}`) !== undefined)
      .filter(([name]) => !foldersAbove(name).some((above) => members.has(above)))
      .map(([name, hash]) => [`${folder}/${name}`, hash]);
  const { workspace } = step;
  const folder = firstFitting(shortName(posix.parse(archive).name, "archive"), (candidate) => {
    if (hashAt(workspace, candidate) !== undefined) return false;
    return !namesIn(workspace, candidate) || under(candidate).every(([path, hash]) => hashAt(workspace, path) === hash);
  });
  const files = under(folder);
  step.workspace = applyChanges(workspace, files);
  const lost = entries.length - files.length;
  if (lost > 0) step.flags.add("unreadable-document");
  return `The files are now in the folder ${folder}/${lost > 0 ? `, but for ${lost} with unusable names` : ""}.`;
}

async function describeImage(step: Step, path: string, hash: string, type: string): Promise<DocumentText | Problem> {
  const { freeze, models, store } = step.services;
  const model = step.settings.visionModel;
  if (!model) {
    step.flags.add("missing-vision-model");
    return { ok: false, problem: `${path} is an image, and there is no model here that can look at images.` };
  }
  const { result } = await freeze(step, {
    key: ["image", model.id, hash],
    schema: descriptionSchema,
    outside: `the image ${path}`,
    produce: async () => ({ result: await models.describeImage(model, step.scope, store.loadBlob(hash), type) }),
  });
  for (const flag of result.flags ?? []) step.flags.add(flag);
  return { ok: true, title: path, text: result.text };
}
