import { ButforError, refuse } from "../trajectory/errors.js";
import type { ModelRef } from "../trajectory/settings.js";
import type { CallServices } from "./answers.js";
import { estimateTokens } from "./context.js";
import type { Models } from "./contracts.js";
import type { Embeddable } from "./endpoint.js";
import { callKey } from "./journal.js";

const BATCH = 64;

const sizeOf = (text: Embeddable): number => (typeof text === "string" ? estimateTokens(text.length) : text.length);

function keyOf({ id }: ModelRef, text: Embeddable, dimensions: number | undefined): string {
  const settings = ["embed", id, ...(dimensions ? [dimensions] : [])];
  return typeof text === "string"
    ? callKey(settings, [{ role: "user", content: text }])
    : callKey([...settings, [...text]], []);
}

/** Each text is journalled alone, so it is paid for once whichever texts it comes with. */
export function createEmbedder({ journal, claim, gate, redact, pay, lineTo }: CallServices): Models["embed"] {
  const inFlight = new Map<string, Promise<void>>();

  async function buy(model: ModelRef, scope: string, texts: Embeddable[], dimensions?: number): Promise<void> {
    const { endpoint, retry } = await lineTo(model);
    const { embed } = endpoint;
    if (!embed) refuse(`${model.id} cannot embed text. Name an openai: or azure: embedding model.`);
    const size = texts.reduce((sum, text) => sum + sizeOf(text), 0);
    // Servers reject an empty text.
    const inputs = texts.map((text) => text || " ");
    await pay(
      model,
      async () => {
        const reply = await retry((signal) => embed(inputs, dimensions, signal));
        return { ...reply, inputTokens: reply.inputTokens ?? size, outputTokens: 0 };
      },
      ({ vectors, servedBy = model.id, inputTokens }) => {
        for (const [index, text] of texts.entries()) {
          journal.saveCall(scope, {
            model: model.id,
            servedBy: redact.content(servedBy),
            seed: 0,
            outputTokens: 0,
            parameters: {},
            flags: [],
            key: keyOf(model, text, dimensions),
            reply: JSON.stringify(vectors[index]),
            inputTokens: Math.round((inputTokens * sizeOf(text)) / (size || 1)),
          });
        }
      },
    );
  }

  return async (model, scope, texts, dimensions) => {
    const flightOf = (text: Embeddable): string => `${keyOf(model, text, dimensions)} ${scope}`;
    const isMissing = (text: Embeddable): boolean => !journal.findCall(scope, keyOf(model, text, dimensions));
    const missing = [...new Set(texts)].filter(isMissing);
    const unasked = missing.filter((text) => !inFlight.has(flightOf(text)));
    for (let start = 0; start < unasked.length; start += BATCH) {
      const batch = unasked.slice(start, start + BATCH);
      const flight = claim(`embed ${scope}`, async () => {
        const left = batch.filter(isMissing);
        if (left.length > 0) await gate.pass(() => buy(model, scope, left, dimensions));
      }).finally(() => {
        for (const text of batch) inFlight.delete(flightOf(text));
      });
      for (const text of batch) inFlight.set(flightOf(text), flight);
    }
    await Promise.all(missing.map((text) => inFlight.get(flightOf(text))));
    return texts.map((text) => {
      const call = journal.findCall(scope, keyOf(model, text, dimensions));
      if (!call) throw new ButforError("fatal", "The journal has lost an embedding that was just saved.");
      return JSON.parse(call.reply) as number[];
    });
  };
}
