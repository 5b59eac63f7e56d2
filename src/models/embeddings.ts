import { ButforError } from "../trajectory/errors.js";
import type { ModelRef } from "../trajectory/settings.js";
import type { Pay } from "./budget.js";
import { estimateTokens } from "./context.js";
import type { Claim, Journal, Models } from "./contracts.js";
import type { Embeddable } from "./endpoint.js";
import type { Gate } from "./gate.js";
import { callKey } from "./journal.js";
import type { Line } from "./retry.js";
import type { Redactor } from "./secrets.js";

const BATCH = 64;

const sizeOf = (text: Embeddable): number => (typeof text === "string" ? estimateTokens(text.length) : text.length);

function keyOf({ id }: ModelRef, text: Embeddable, dimensions: number | undefined): string {
  const settings = ["embed", id, ...(dimensions ? [dimensions] : [])];
  return typeof text === "string"
    ? callKey(settings, [{ role: "user", content: text }])
    : callKey([...settings, [...text]], []);
}

interface EmbedderOptions {
  journal: Journal;
  claim: Claim;
  gate: Gate;
  redact: Redactor;
  pay: Pay;
  lineTo(model: ModelRef): Promise<Line>;
}

/** Each text is journalled alone, so it is paid for once whichever texts it comes with. */
export function createEmbedder({ journal, claim, gate, redact, pay, lineTo }: EmbedderOptions): Models["embed"] {
  const inFlight = new Map<string, Promise<void>>();

  async function buy(model: ModelRef, scope: string, texts: Embeddable[], dimensions?: number): Promise<void> {
    const { endpoint, retry } = await lineTo(model);
    const { embed } = endpoint;
    if (!embed)
      throw new ButforError("input", `${model.id} cannot embed text. Name an openai: or azure: embedding model.`);
    const size = texts.reduce((sum, text) => sum + sizeOf(text), 0);
    await pay(
      model,
      async () => {
        // Servers reject an empty text.
        const reply = await retry((signal) =>
          embed(
            texts.map((text) => text || " "),
            dimensions,
            signal,
          ),
        );
        return { ...reply, inputTokens: reply.inputTokens ?? size, outputTokens: 0 };
      },
      ({ vectors, servedBy = model.id, inputTokens }) => {
        const shared = {
          model: model.id,
          servedBy: redact.content(servedBy),
          seed: 0,
          outputTokens: 0,
          parameters: {},
          flags: [],
        };
        for (const [index, text] of texts.entries()) {
          const share = Math.round((inputTokens * sizeOf(text)) / (size || 1));
          journal.saveCall(scope, {
            ...shared,
            key: keyOf(model, text, dimensions),
            reply: JSON.stringify(vectors[index]),
            inputTokens: share,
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
