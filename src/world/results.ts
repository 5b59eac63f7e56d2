// What the store keeps for each kind of request. Contents are kept as blobs, and named here by their hashes.
import { z } from "zod";

const problem = z.object({ ok: z.literal(false), problem: z.string() });
/** Something that the agent should be told went wrong. */
export type Problem = z.infer<typeof problem>;

/** The flag is for the step. The agent does not see it. */
const webProblem = problem.extend({ flag: z.string().optional() });
export type StoredWebProblem = z.infer<typeof webProblem>;

const field = z.object({
  url: z.string(),
  method: z.enum(["get", "post"]),
  name: z.string(),
  fields: z.record(z.string(), z.string()),
});

const control = z.discriminatedUnion("kind", [
  z.object({ id: z.number(), kind: z.literal("link"), label: z.string(), url: z.string() }),
  // To submit, send `{ ...fields, [name]: text }` to the form's `url`.
  z.object({ id: z.number(), kind: z.literal("input"), label: z.string(), form: field }),
]);
/** A link or a text field. The page's text shows it as `[label][id]`. */
export type Control = z.infer<typeof control>;

export const fetchedSchema = z.union([
  z.object({ ok: z.literal(true), url: z.string(), title: z.string(), text: z.string(), controls: z.array(control) }),
  z.object({ ok: z.literal(true), url: z.string(), download: z.object({ name: z.string(), hash: z.string() }) }),
  webProblem,
]);
export type Fetched = z.infer<typeof fetchedSchema>;

const hit = z.object({ url: z.string(), title: z.string(), snippet: z.string() });
const webResults = z.object({ ok: z.literal(true), results: z.array(hit) });
export type SearchResults = z.infer<typeof webResults>;
export const webResultsSchema = z.union([webResults, webProblem]);

export const readingSchema = z.union([
  z.object({
    ok: z.literal(true),
    title: z.string().optional(),
    text: z.string(),
    extracted: z.array(z.tuple([z.string(), z.string()])).optional(),
  }),
  z.object({ ok: z.literal(true), image: z.string() }),
  problem,
]);
export type Reading = z.infer<typeof readingSchema>;

export const descriptionSchema = z.object({ text: z.string(), flags: z.array(z.string()).optional() });

export const rankingSchema = z.object({ order: z.array(z.int()) });

export const ranSchema = z.object({
  exitCode: z.int(),
  output: z.string(),
  changes: z.array(z.tuple([z.string(), z.string().nullable()])),
  flags: z.array(z.string()),
});
export type Ran = z.infer<typeof ranSchema>;
