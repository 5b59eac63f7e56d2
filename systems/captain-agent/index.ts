import { defineSystem } from "butfor";
import { decideWithSchemaLast, withVersion1 } from "../version-1.js";
import { description, match, names, profile } from "./building.js";
import { answer, captain, reflection } from "./captain.js";
import { expert, orNextInList, selection, terminal } from "./chat.js";
import { next, start } from "./flow.js";
import { readLog } from "./logs/read.js";
import { writeLog } from "./logs/write.js";
import { type Options, optionsSchema } from "./options.js";
import type { State } from "./state.js";

const team = defineSystem<State, Options>({
  name: "captain-agent",
  version: "2",
  options: optionsSchema,
  start,
  next,
  answer: (state) => state.answer,
  turns: { captain, match, names, profile, description, selection, expert, terminal, reflection, answer },
  logs: { subset: "Algorithm-Generated", write: writeLog, read: readLog },
});

export default withVersion1(team, {
  selection: { decide: (view, asking) => orNextInList(decideWithSchemaLast(view, asking), asking.schema) },
  answer: { decide: decideWithSchemaLast },
});
