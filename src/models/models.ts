import { z } from "zod";
import { parseInput, refuse } from "../trajectory/errors.js";
import type { Message } from "../trajectory/message.js";
import { remembered } from "../trajectory/remembered.js";
import type { ModelRef } from "../trajectory/settings.js";
import { serviceTierSchema, UNNAMED_MODEL } from "../trajectory/settings.js";
import { sumUsage, type Usage } from "../trajectory/usage.js";
import { type ChatLine, createAnswers } from "./answers.js";
import { budgetSchema, createMeter, type Pay } from "./budget.js";
import { createWarmer } from "./caching.js";
import { createCaller } from "./caller.js";
import { createChat } from "./chat.js";
import type { Models, ModelsOptions, SharedLimits } from "./contracts.js";
import { createEmbedder } from "./embeddings.js";
import { createGate } from "./gate.js";
import { guardJournal } from "./journal.js";
import { dollars, listedDollars, loadPrices, type Price } from "./prices.js";
import { connect } from "./providers.js";
import { withoutThinking } from "./read-reply.js";
import { createRetry } from "./retry.js";
import { createRedactor } from "./secrets.js";
import { allowTracing } from "./tracing.js";

const limitsSchema = z.object({
  concurrency: z.number().min(1),
  ...budgetSchema.shape,
  timeoutSeconds: z.number().positive().optional(),
  serviceTier: serviceTierSchema.optional(),
  retrySeconds: z.number().min(0).default(0.25),
});

const DESCRIBE_IMAGE: Message = {
  role: "user",
  content:
    "Describe this image for someone who cannot see it and must answer questions about it. Copy out all text, numbers and tables exactly, and say where things are.",
};

/** All the models of one job. Every call goes: journal, gate, budget, retries, journal. */
export function createModels(options: ModelsOptions): Models {
  const { emit, findModel, givenModels, signal, shared, claim = (_, work) => work() } = options;
  const limits = parseInput(limitsSchema, options, "A limit on model calls");
  const { serviceTier, timeoutSeconds = serviceTier === "flex" ? 900 : 300, retrySeconds } = limits;
  allowTracing(options.trace === true);
  const prices: Map<string, Price | undefined> = loadPrices(options.pricesFile);
  for (const [id, price] of Object.entries(options.prices ?? {})) prices.set(id, price);
  const redact = createRedactor(givenModels?.values());
  const meter = createMeter(limits);
  const gate = createGate({ ...limits, timeoutSeconds, signal, shared });
  const journal = guardJournal(options.journal, gate.close);
  const lines = new Map<string, Promise<ChatLine>>();
  const warned = new Set<string>();

  function warn(message: string): void {
    if (warned.has(message)) return;
    warned.add(message);
    emit({ type: "warning", message: redact.message(message) });
  }

  function price(model: ModelRef, usage: Usage, tier: string | undefined): number | null {
    const { id } = model;
    if (!prices.has(id)) prices.set(id, findModel?.(id, 1) ? { input: 0, output: 0 } : undefined);
    const own = prices.get(id);
    if (!own && options.pricesFile !== undefined && id !== UNNAMED_MODEL)
      warn(`The prices file ${options.pricesFile} has no "${id}", so that model has its list price, if any.`);
    return own ? dollars(own, usage) : listedDollars(model, usage, tier);
  }

  async function open(model: ModelRef): Promise<ChatLine> {
    const endpoint = await connect(model, { findModel, givenModels, timeoutSeconds, redact });
    if (limits.maxCost !== undefined && price(model, sumUsage([]), serviceTier) === null) {
      refuse(
        `--max-cost needs the price of ${model.id}. Give it in a prices file, as {"${model.id}": {"input": 2.5, "output": 10}} in US dollars per million tokens, or use --max-tokens.`,
      );
    }
    if (serviceTier === "flex" && endpoint.kind !== "in-process" && !endpoint.takes.has("service_tier"))
      warn(`${model.id} takes no service tier, so its calls are made and billed at its usual one.`);
    const { maxOutputTokens } = model;
    const line = { endpoint, retry: createRetry(endpoint, { gate, retrySeconds, redact, warn }) };
    const chat = createChat(model.id, line, { maxOutputTokens, serviceTier, journal, redact, warn });
    return { ...line, chat, warmer: createWarmer() };
  }

  const lineTo = (model: ModelRef): Promise<ChatLine> =>
    remembered(lines, `${model.id} ${model.baseUrl} ${model.maxOutputTokens}`, () => open(model));

  const spend: SharedLimits["spend"] = shared?.spend ?? ((call) => call(() => {}));
  const pay: Pay = (model, send, keep) =>
    spend(async (onCharge) => {
      meter.claim();
      const reply = await send().catch((error: unknown) => {
        meter.release();
        throw error;
      });
      const usage = sumUsage([{ ...reply, modelCalls: 1 }]);
      const charge = { ...usage, usd: price(model, usage, reply.serviceTier) };
      meter.charge(charge);
      onCharge(charge);
      try {
        return keep(reply);
      } finally {
        emit({ type: "cost", cost: meter.cost() });
      }
    });

  const services = { journal, claim, gate, lineTo, pay, redact, warn };
  const answers = createAnswers(services);

  return {
    async prepare(model): Promise<void> {
      await lineTo(model);
    },
    caller: (asker) =>
      createCaller(asker.seed, (messages, seed, format, conversation) =>
        answers.to(asker, { scope: asker.scope, messages, temperature: asker.temperature, seed, format, conversation }),
      ),
    embed: createEmbedder(services),
    async describeImage(model, scope, bytes, mediaType) {
      const image = `data:${mediaType};base64,${Buffer.from(bytes).toString("base64")}`;
      const request = { scope, messages: [DESCRIBE_IMAGE], temperature: 0, seed: 0, image };
      const { reply, flags } = await answers.to({ model, keepPrompts: false }, request);
      return { text: withoutThinking(reply), flags };
    },
    price: (model, usage) => price(model, usage, serviceTier),
    cost: meter.cost,
    settled: () => answers.settled().then(gate.settled),
  };
}
