import { Command, InvalidArgumentError } from "commander";
import { messageOf } from "../../src/trajectory/errors.js";
import { startSimEndpoint } from "./sim-endpoint.js";

const upTo =
  (most: number) =>
  (text: string): number => {
    if (text.trim() !== "" && Number(text) >= 0 && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a number from 0 to ${most}.`);
  };

const { faultRate, faultSeed, ...options } = new Command("serve:sim")
  .description("Serve the simulated model on loopback as an OpenAI-compatible endpoint.")
  .option("--port <n>", "0 takes any free port", upTo(65_535), 0)
  .option("--latency-ms <n>", "delay of every reply", upTo(600_000), 0)
  .option("--fault-rate <x>", "share of requests that meet an outage", upTo(1), 0)
  .option("--fault-seed <n>", "decides which ones", upTo(2 ** 32), 0)
  .option("--hang-ms <n>", "when a hung request is dropped", upTo(3_600_000), 2000)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse()
  .opts();

try {
  const endpoint = await startSimEndpoint({ ...options, outageRate: faultRate, outageSeed: faultSeed });
  console.log(`Serving the simulated model. Use: --model openai:sim --base-url ${endpoint.url}`);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void endpoint.close());
} catch (error) {
  console.error(`Cannot listen on port ${options.port} (${messageOf(error)}). Name another with --port.`);
  process.exitCode = 2;
}
