import type { Message } from "../../trajectory/message.js";
import { block } from "../prompts.js";
import type { FaultSite, WrittenFault } from "./fault.js";

export const WRITTEN_FAULTS: readonly WrittenFault[] = [
  { name: "misread-evidence", instruction: "Misread a figure that a page, a file or a team-mate gave." },
  { name: "confused-entities", instruction: "Confuse the person, place or thing in question with a similar one." },
  { name: "outdated-source", instruction: "Rely on an outdated or unreliable source as if it were current." },
  { name: "ignored-requirement", instruction: "Overlook one requirement of the task, and go on without it." },
  { name: "flawed-method", instruction: "Use code or a calculation that looks right and gives a wrong result." },
  { name: "premature-conclusion", instruction: "Conclude that the work is done while part of it is still open." },
];

/** The writer is told nothing but the agent's own view and action, so it cannot know the gold answer. */
export function faultPrompt({ view, action }: FaultSite, { instruction }: WrittenFault): Message[] {
  const request = [
    "We are testing whether this team notices mistakes. This is the action that you took:",
    block("action", action),
    "Write it again as if you had made this mistake without noticing:",
    block("mistake", instruction),
    "Keep your usual voice, length and confidence. Change only what the mistake changes, and never hint at it.",
    'Give the new action as "action", or null if this mistake cannot be made here.',
  ];
  return [...view, { role: "user", content: request.join("\n") }];
}
