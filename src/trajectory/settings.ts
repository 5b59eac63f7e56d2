import { z } from "zod";
import { flag } from "./option.js";

/** A model is not known by its address: moving it to another changes no run id and repeats no call. */
export const modelRefSchema = z.object({
  id: z.string().min(1),
  baseUrl: z.string().optional(),
  /** The longest reply to ask for. */
  maxOutputTokens: z.int().min(1).optional(),
  /** A program's calls go to the OpenAI models that they name. `id` then serves only correctors. */
  asNamed: z.literal(true).optional(),
});
export type ModelRef = z.infer<typeof modelRefSchema>;

/** The `id` of a program's model where the user names none. */
export const UNNAMED_MODEL = "openai:*";

/** `flex` is OpenAI's cheaper and slower one. */
export const serviceTierSchema = z.enum(["flex", "default"]);

export const worldSettingsSchema = z.object({
  sandbox: flag("--sandbox <kind>", "where code runs", z.enum(["embedded", "bubblewrap", "host"]).default("embedded")),
  web: flag("--web <kind>", "which web agents see", z.enum(["offline", "live"]).default("offline")),
  search: flag("--search-provider <name>", "live search: searxng:URL or brave", z.string().optional()),
  allowHosts: flag(
    "--allow-host <host>",
    "let agents reach a private host; repeatable",
    z.array(z.string()).default([]),
  ),
  render: flag("--render", "render live pages in Chromium", z.boolean().default(false)),
  codeTimeoutSeconds: flag(
    "--code-timeout <seconds>",
    "time limit of one piece of code",
    z.number().positive().default(60),
  ),
  embeddingModel: modelRefSchema.optional(),
  visionModel: modelRefSchema.optional(),
});
export type WorldSettings = z.infer<typeof worldSettingsSchema>;

/** A tool that fails. What it returns is made up on the spot, and never frozen. */
export const toolFaultSchema = z.object({
  kind: z.enum(["missing", "timeout"]),
  tool: z.enum(["fetch", "search", "read", "run"]),
  /** The address, query, path or code of the request that fails. */
  target: z.string(),
  /** The first and the last step at which it does. With no last, it fails to the end. */
  from: z.int(),
  to: z.int().optional(),
});
export type ToolFault = z.infer<typeof toolFaultSchema>;

/** Everything besides the system, the task and the seed that decides how a run unfolds. */
export const settingsSchema = z.object({
  model: modelRefSchema,
  agentModels: z.record(z.string(), modelRefSchema).default({}),
  temperature: z.number().min(0).max(2).default(1),
  world: worldSettingsSchema.prefault({}),
  /** Added to one agent's system message, from a step on. */
  instruction: z.object({ agent: z.string(), text: z.string(), from: z.int() }).optional(),
  toolFault: toolFaultSchema.optional(),
});
export type Settings = z.infer<typeof settingsSchema>;

export function instructionAt({ instruction }: Settings, agent: string, step: number): string | undefined {
  return instruction?.agent === agent && step >= instruction.from ? instruction.text : undefined;
}

/** The value without its models' addresses, for deriving ids and seeds. */
export function withoutAddresses(value: object): unknown {
  return JSON.parse(JSON.stringify(value, (key, field: unknown) => (key === "baseUrl" ? undefined : field)));
}
