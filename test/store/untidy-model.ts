import type { MockHandler } from "../support/mock-endpoint.js";
import { textsOf } from "../support/prompt-cache.js";
import { ledger } from "../systems/magentic-one/support.js";

const WORKERS = ["WebSurfer", "FileSurfer", "Assistant", "ComputerTerminal"];
const UNTIDY_LEDGERS = [
  (json: string) => json.replace("false", '"no"'),
  (json: string) => json.replaceAll("_", "\\_"),
  (json: string) => json,
  (json: string) => json,
  (json: string) => json.replace('"Assistant"', "null"),
];

const REPLIES = {
  "WebSurfer, choose": { reasoning: "", tool: "reply", id: null, text: "Nothing." },
  "FileSurfer, choose": { actions: [], reply: "Nothing." },
  "Assistant, carry": "``` sh\necho 42\n```",
  "Orchestrator, give": "FINAL ANSWER: 42 TERMINATE",
  "Orchestrator, draw": "- Multiply.",
  "You staff": { picks: [null, null] },
  "You name": { names: ["Sum_Expert", "Check_Expert"] },
  "You write": "You count.",
  "You introduce": "Counts.",
  "You chair": { speaker: "Nobody" },
  "You are an expert": "TERMINATE",
  "You report": { result: "42", reasoning: "By hand.", errors: null, needsCheck: false, extras: null },
  "You give": { answer: "42 TERMINATE" },
  'Report from team "t"': { message: "It is 42.", delegation: null },
  "You are the captain": { message: "", delegation: { team: "t", roles: ["A sum", "A check"], task: "Multiply." } },
};

/** Solves "What is six times seven?" with either team, in every untidy way that only their version 2 reads. */
export const untidyModel: MockHandler = ({ body }) => {
  const texts = textsOf(body);
  const has = (opening: string) => texts.some((text) => text.startsWith(opening));
  if (has("Orchestrator, fill in")) {
    const round = texts.filter((text) => text.startsWith("Orchestrator (to")).length;
    const json = JSON.stringify(ledger(WORKERS[round] ?? "Assistant", { done: round === WORKERS.length }));
    return has("That reply cannot be used") ? json : UNTIDY_LEDGERS[round](json);
  }
  const [, reply] = Object.entries(REPLIES).find(([opening]) => has(opening));
  return typeof reply === "string" ? reply : JSON.stringify(reply);
};
