import { type Turn, turn, type World } from "butfor";
import { type TextAction, textSchema } from "./actions.js";
import { decideText, reply, user, viewOf } from "./conversation.js";
import { assistantPrompt } from "./prompts.js";
import type { State } from "./state.js";

type Program = Parameters<World["run"]>[0];

const messagesSearched = 6;

function firstProgram(text: string, codeBlock: RegExp): Program | undefined {
  for (const [, indent = "", tag = "", body = ""] of text.matchAll(codeBlock)) {
    // A block inside a list is indented as a whole.
    const code = body.replace(new RegExp(`^${indent}`, "gm"), "");
    if (/^(python3?|py)$/i.test(tag)) return { language: "python", code };
    if (/^(sh|bash|shell)$/i.test(tag)) return { language: "sh", code };
  }
  return undefined;
}

async function runLatestCode(state: State, world: World, codeBlock: RegExp): Promise<string> {
  const program = state.history
    .filter(({ speaker }) => speaker !== "ComputerTerminal")
    .slice(-messagesSearched)
    .map(({ text }) => firstProgram(text, codeBlock))
    .findLast((found) => found !== undefined);
  if (!program) return "There is no code to run. Send a code block tagged python or sh.";
  const { exitCode, output } = await world.run(program);
  const printed = output.trim() === "" ? "The code printed nothing." : `Output:\n${output.trimEnd()}`;
  return `Exit code: ${exitCode}\n${printed}`;
}

export const assistant: Turn<State> = turn<State, TextAction>({
  agent: () => "Assistant",
  action: textSchema,
  view: (state) => viewOf(state.history, user(assistantPrompt(state.environment))),
  decide: decideText,
  apply: (state, { text }) => reply(state, "Assistant", text),
});

/** `codeBlock` captures a block's indent, tag and body. */
export const terminalOf = (codeBlock: RegExp): Turn<State> =>
  turn<State>({
    agent: () => "ComputerTerminal",
    apply: async (state, _, { world }) =>
      reply(state, "ComputerTerminal", await runLatestCode(state, world, codeBlock)),
  });

export const terminal = terminalOf(/(^[ \t]*)?```[ \t]*(?:([^\s`]+)[ \t]*)?\r?\n(.*?)^[ \t]*```/gms);
