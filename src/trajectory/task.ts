import { z } from "zod";
import { jsonObjectSchema } from "./json.js";
import { modelRefSchema } from "./settings.js";

const scorerSchema = z.discriminatedUnion("name", [
  z.object({ name: z.enum(["match", "exact", "numeric", "quantity", "gaia"]) }),
  z.object({ name: z.literal("assistantbench"), passMark: z.number().gt(0).max(1) }),
  /** The program's own check command. */
  z.object({ name: z.literal("check") }),
  z.object({ name: z.literal("judge"), model: modelRefSchema }),
  /** `hash` is of the module's source: a changed scorer makes another task. */
  z.object({ name: z.literal("module"), path: z.string(), hash: z.string() }),
]);
export type Scorer = z.infer<typeof scorerSchema>;

/** A page of the offline web. `content` is Markdown, with ordinary links. */
export const pageSchema = z.object({ url: z.url(), title: z.string(), content: z.string() });
export type Page = z.infer<typeof pageSchema>;

export const taskSchema = z.object({
  id: z.string().min(1),
  question: z.string().min(1),
  /** Empty only under a check. */
  gold: z.string().default(""),
  scorer: scorerSchema.default({ name: "match" }),
  /** The workspace at the start, by relative path. */
  files: z.record(z.string(), z.union([z.string(), z.instanceof(Uint8Array<ArrayBufferLike>)])).default({}),
  pages: z.array(pageSchema).default([]),
  /** For people and exports. No agent sees it. */
  metadata: jsonObjectSchema.default({}),
});
export type Task = z.output<typeof taskSchema>;
export type TaskInput = z.input<typeof taskSchema>;

/** What a team is told. It has no gold answer. */
export interface Assignment {
  readonly question: string;
  /** Paths of the attached files. */
  readonly files: readonly string[];
  /** A few sentences for prompts: which languages, packages and network the sandbox has. */
  readonly environment: string;
}

/** AssistantBench's rule fails a right list that is written "a, b". Every task gets this line, so it reveals nothing. */
export const JSON_ANSWERS =
  "\n\nIf the final answer has several items, give it as a JSON array. Give an item with named parts as a JSON object.";
