import type { z } from "zod";
import { InvalidAction } from "../trajectory/errors.js";
import { deriveSeed, digest } from "../trajectory/hash.js";
import { type Message, withSystemText } from "../trajectory/message.js";
import type { Call, Caller } from "./contracts.js";
import { type Conversation, isPlain, transcriptOf } from "./conversation.js";
import type { ObjectOptions } from "./model.js";
import { readReply, withoutThinking } from "./read-reply.js";
import { formatOf, type ReplyFormat } from "./reply-format.js";

/** How much of an unusable reply is shown again. One that ran on would fill the context window. */
const ECHOED = 2000;

export type Ask = (
  messages: readonly Message[],
  seed: number,
  format?: ReplyFormat,
  conversation?: Conversation,
) => Promise<Call>;

export function createCaller(callerSeed: number, ask: Ask): Caller {
  const slots: (Caller["calls"][number] | undefined)[] = [];
  const timesAsked = new Map<string, number>();

  async function listed(sent: readonly Message[], asking: Promise<Call>): Promise<Call> {
    // Calls made at once are listed in the order of asking, not of arrival.
    const index = slots.push(undefined) - 1;
    const made = await asking;
    slots[index] = { call: made, sent };
    return made;
  }

  const seedFor = (...parts: unknown[]): number => deriveSeed(callerSeed, ...parts) % 2 ** 31;
  const call = (sent: readonly Message[], format?: ReplyFormat): Promise<Call> =>
    listed(sent, ask(sent, seedFor(slots.length), format));

  return {
    get calls(): Caller["calls"] {
      return slots.filter((slot) => slot !== undefined);
    },
    converse(conversation, format): Promise<Call> {
      const request = conversation.identity ?? digest(conversation);
      const times = timesAsked.get(request) ?? 0;
      timesAsked.set(request, times + 1);
      const sent = transcriptOf(conversation);
      return listed(sent, ask(sent, seedFor(request, times), format, isPlain(conversation) ? undefined : conversation));
    },
    text: async (messages) => withoutThinking((await call([...messages])).reply),
    async object<T>(messages: readonly Message[], schema: z.ZodType<T>, options: ObjectOptions = {}): Promise<T> {
      const { attempts = 3, schemaFirst, literalKeys } = options;
      const format = formatOf(schema);
      let sent: Message[] = schemaFirst
        ? withSystemText(messages, format.instruction)
        : [...messages, { role: "user", content: format.instruction }];
      for (let attempt = 1; ; attempt++) {
        const { reply, flags } = await call(sent, format);
        // Only a run of format 1 that is being checked meets a cut reply here.
        const cut = flags.includes("reply-cut");
        const reading = readReply(reply, schema, { wrapped: format.wrapped, cut, literalKeys });
        if ("value" in reading) return reading.value;
        if (!(attempt < attempts)) {
          throw new InvalidAction(
            `No valid reply in ${attempt} ${attempt === 1 ? "attempt" : "attempts"}: ${reading.problem}.`,
          );
        }
        sent = [
          ...sent,
          { role: "assistant", content: withoutThinking(reply).trim().slice(0, ECHOED) || "(no reply)" },
          {
            role: "user",
            content: `That reply cannot be used: ${reading.problem}. Send the whole JSON object again, corrected.`,
          },
        ];
      }
    },
  };
}
