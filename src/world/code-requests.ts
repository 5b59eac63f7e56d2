// The host's side of the `butfor_world` Python module.
import { z } from "zod";
import { jsonIn } from "../files/parse-json.js";
import { fetchPage, webSearch } from "./browse.js";
import { readContent } from "./files.js";
import type { Step } from "./step.js";
import { changesBetween } from "./workspace.js";

/** Each one costs another run of the program. */
export const MAX_REQUESTS = 100;

const id = z.string().regex(/^[0-9a-f]{64}$/);
const requestSchema = z.discriminatedUnion("call", [
  z.object({ id, call: z.literal("search"), query: z.string() }),
  z.object({ id, call: z.literal("fetch"), url: z.string() }),
  // The program may have just written the file, so its content comes along.
  z.object({ id, call: z.literal("read_document"), path: z.string(), base64: z.string() }),
]);
type Request = z.infer<typeof requestSchema>;

const noteSchema = z.union([
  z.object({ flag: z.string().regex(/^missing-(network|(package|command):[\w.+-]{1,100})$/) }),
  z.object({ request: requestSchema }),
]);

/** The program could have written anything to its notes, so lines that make no sense are skipped. */
export function parseNotes(notes: string): { flags: string[]; requests: Request[] } {
  const flags: string[] = [];
  const requests: Request[] = [];
  for (const line of new Set(notes.split("\n"))) {
    const note = noteSchema.safeParse(jsonIn(line)).data;
    if (note && "flag" in note) flags.push(note.flag);
    else if (note) requests.push(note.request);
  }
  return { flags, requests };
}

/** The result, and the files that the call adds to the workspace, which the module writes when it is called. */
export async function answerRequest(step: Step, request: Request): Promise<Uint8Array> {
  const before = step.workspace;
  const result = await perform(step, request);
  const files = changesBetween(before, step.workspace).flatMap(([path, hash]) =>
    hash === null ? [] : [[path, Buffer.from(step.services.store.loadBlob(hash)).toString("base64")]],
  );
  return Buffer.from(JSON.stringify({ result, files }));
}

function perform(step: Step, request: Request): Promise<object> {
  if (request.call === "search") return webSearch(step, request.query);
  if (request.call === "fetch") return fetchPage(step, request.url);
  const hash = step.services.store.saveBlob(step.scope, Buffer.from(request.base64, "base64"));
  return readContent(step, request.path, hash);
}
