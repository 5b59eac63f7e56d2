import type { Message } from "butfor";

const SCHEMA = /(^|\n\n)Reply with one JSON object, and nothing else.*\n.*$/;
const LEDGER_REQUEST = /\n\n(Orchestrator, fill in the progress ledger for.*with the details it needs)/s;

/** A prompt without its schema, and with its request last. Where those stand has no bearing on replies, or on chance. */
export function inReadingOrder(prompt: readonly Message[]): readonly Message[] {
  const [first] = prompt;
  if (first?.role !== "system") return prompt;
  const [before = "", request, after = ""] = first.content.replace(SCHEMA, "").split(LEDGER_REQUEST);
  const cue = prompt.findLast(({ content }) => content.startsWith("Orchestrator, fill in the progress ledger now"));
  return prompt.map((message) => {
    if (message === first) return { role: "system", content: before + after };
    return message === cue && request ? { role: "user", content: request } : message;
  });
}
