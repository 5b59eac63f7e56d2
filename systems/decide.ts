import type { Message, Model } from "butfor";
import type { z } from "zod";

export interface Asking<Action> {
  model: Model;
  schema: z.ZodType<Action>;
}

/** The schema goes before the conversation, where a provider can cache it. */
export const decideObject = <Action>(view: Message[], { model, schema }: Asking<Action>): Promise<Action> =>
  model.object(view, schema, { schemaFirst: true });
