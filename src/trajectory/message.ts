import { z } from "zod";

export const messageSchema = z.object({ role: z.enum(["system", "user", "assistant"]), content: z.string() });
export type Message = z.infer<typeof messageSchema>;

/** Many chat templates take one system message only, in first place. Without a text, nothing is added. */
export function withSystemText<Said extends { role: string; content: unknown }>(
  messages: readonly Said[],
  text: string | undefined,
): (Said | Message)[] {
  if (text === undefined) return [...messages];
  const [first, ...rest] = messages;
  if (first?.role !== "system" || typeof first.content !== "string")
    return [{ role: "system", content: text }, ...messages];
  return [{ ...first, content: `${first.content}\n\n${text}` }, ...rest];
}
