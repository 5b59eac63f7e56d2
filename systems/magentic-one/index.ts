import { defineSystem, stop, type Turn } from "butfor";
import { withVersion1 } from "../version-1.js";
import { assistant, terminal } from "./coding.js";
import { fileSurfer } from "./file-surfer.js";
import { readLog } from "./logs/read.js";
import { writeLog } from "./logs/write.js";
import { facts, finalAnswer, ledger, plan, replan, reviseFacts } from "./orchestrator.js";
import { type Options, optionsSchema, type State, start, type TurnName } from "./state.js";
import { version1 } from "./version-1.js";
import { readPage, webSurfer } from "./web-surfer.js";

const turns: Record<TurnName, Turn<State>> = {
  facts,
  plan,
  ledger,
  reviseFacts,
  replan,
  webSurfer,
  readPage,
  fileSurfer,
  assistant,
  terminal,
  finalAnswer,
};

const team = defineSystem<State, Options>({
  name: "magentic-one",
  version: "2",
  options: optionsSchema,
  start,
  next: (state) => (state.ended !== null && state.answer !== null ? stop(state.ended) : state.turn),
  answer: (state) => state.answer,
  turns,
  logs: { subset: "Hand-Crafted", write: writeLog, read: readLog },
});

export default withVersion1(team, version1);
