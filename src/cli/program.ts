import { createRequire } from "node:module";
import { Command, CommanderError, type OutputConfiguration } from "commander";
import { ButforError, type ErrorCode, messageOf, parseInput, refuse } from "../trajectory/errors.js";
import { type Common, commonSchema, EXIT } from "./command.js";
import type { CommandSpec } from "./commands.js";
import { readEnvFile } from "./env-file.js";
import { addFields, fieldsOf, valuesOf } from "./flags.js";
import { SUMMARIES } from "./summaries.js";
import { printable, printableJson, type Terminal, warn } from "./terminal.js";

const EXIT_OF: Record<ErrorCode, number> = {
  input: EXIT.input,
  budget: EXIT.budget,
  interrupted: EXIT.interrupted,
  fatal: EXIT.broke,
};

async function takeCommand(values: Record<string, unknown>, { schema }: CommandSpec): Promise<void> {
  const words = values.command as string[];
  delete values.command;
  if (words.length > 0) {
    if (values.system) refuse(`Name one system: drop --system, or the command "${words.join(" ")}".`);
    const { typedProgram } = await import("../drivers/program/system.js");
    values.system = { system: typedProgram(words), path: process.cwd() };
  } else if (!values.system && !schema.shape.system.safeParse(undefined).success) {
    refuse("Name a system with --system, or end with a program: -- python team.py {question}");
  }
}

async function perform(spec: CommandSpec, command: Command, terminal: Terminal): Promise<number> {
  const flags = parseInput(commonSchema, (await valuesOf(command, commonSchema)).values, "A flag");
  const { values, typed } = await valuesOf(command, spec.flags ?? spec.schema);
  if (spec.flags) await takeCommand(values, spec);
  const request = parseInput(spec.schema, values, "A flag");
  const { run } = await spec.load();
  const { json, text, exit = EXIT.done } = await run({ request, flags, typed, terminal });
  terminal.out(`${flags.json ? printableJson(json) : printable(text)}\n`);
  if (exit === EXIT.budget) {
    const limit = values.maxLabelCalls === undefined ? "The budget" : "--max-label-calls or the budget";
    terminal.err(`${limit} ran out. Finished work is kept, and the same command with a larger one goes on.\n`);
  }
  return exit;
}

function explain(error: unknown, flags: Common, terminal: Terminal): number {
  if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done;
  const code = error instanceof ButforError ? error.code : error instanceof CommanderError ? "input" : "fatal";
  const message = messageOf(error);
  // Commander has printed its own.
  if (!(error instanceof CommanderError)) {
    const hint = error instanceof ButforError ? "" : " (--debug shows where)";
    const text = flags.debug && error instanceof Error ? error.stack : `${message}${hint}`;
    terminal.err(printable(`${code === "interrupted" ? "" : "error: "}${text}\n`));
  }
  if (flags.json) terminal.out(`${printableJson({ error: { code, message } })}\n`);
  return EXIT_OF[code];
}

/** A variable that is empty, or a switch set to 0, counts as unset. */
async function readEnvironment(program: Command, argv: readonly string[], terminal: Terminal): Promise<void> {
  const name = argv.find((word) => Object.hasOwn(SUMMARIES, word));
  if (name && !argv.includes("--help")) await readEnvFile(name, argv, (message) => warn(terminal, message));
  for (const option of [program, ...program.commands].flatMap((command) => command.options)) {
    const off = option.isBoolean() ? /^(0|false|no|off|)$/i : /^$/;
    if (option.envVar && off.test(process.env[option.envVar] ?? "")) delete process.env[option.envVar];
  }
}

/** Only the commands among `words` get their flags. */
export async function createProgram(
  words: readonly string[],
  act: (spec: CommandSpec, command: Command) => Promise<void>,
  output: OutputConfiguration = {},
): Promise<Command> {
  const { version } = createRequire(import.meta.url)("butfor/package.json") as { version: string };
  const program = new Command("butfor")
    .description("Find the action but for which a failed multi-agent run would have succeeded.")
    .version(version)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput(output);
  addFields(program, fieldsOf(commonSchema), { variables: true });
  for (const [name, summary] of Object.entries(SUMMARIES)) {
    const command = program.command(name).description(summary);
    if (!words.includes(name)) continue;
    const spec = (await import("./commands.js")).COMMANDS[name as keyof typeof SUMMARIES];
    const own = fieldsOf(spec.flags ?? spec.schema).filter(({ group, name }) => group || !(name in commonSchema.shape));
    addFields(command, own);
    command.action(() => act(spec, command));
  }
  return program;
}

/** Runs one command line and returns its exit code. */
export async function runCli(argv: readonly string[], terminal: Terminal): Promise<number> {
  let exit: number = EXIT.done;
  const act = async (spec: CommandSpec, command: Command): Promise<void> => {
    exit = await perform(spec, command, terminal);
  };
  const program = await createProgram(argv, act, {
    writeOut: terminal.out,
    writeErr: (text) => terminal.err(printable(text)),
  });
  try {
    await readEnvironment(program, argv, terminal);
    await program.parseAsync(argv, { from: "user" });
    return exit;
  } catch (error) {
    return explain(error, program.opts<Common>(), terminal);
  }
}
