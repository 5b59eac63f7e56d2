// What the model replies to each framework's team.
import type { MockCompletion, MockReply, MockRequest } from "../../support/mock-endpoint.js";
import { calling, lastOf, promptOf } from "./support.js";

/** The one slip is to take 5 crates for 6. All that follows is worked out from the prompt. */
type Script = (request: MockRequest, crates: number) => MockReply;

export const code = (crates: number) => `\`\`\`python\nprint("total", ${crates} * 7)\n\`\`\``;
const totalIn = (request: MockRequest) => [...promptOf(request).matchAll(/total (\d+)/g)].at(-1)?.[1];
const hasCode = (request: MockRequest) => promptOf(request).includes('print("total"');
const toolsOf = ({ body }: MockRequest) => JSON.stringify(body.tools ?? []);

function ledger(next: string | null): string {
  const entry = (answer: unknown) => ({ reason: "So it is.", answer });
  return JSON.stringify({
    is_request_satisfied: entry(next === null),
    is_in_loop: entry(false),
    is_progress_being_made: entry(true),
    next_speaker: entry(next ?? "Assistant"),
    instruction_or_question: entry("Do your part."),
  });
}

export const magenticOne: Script = (request, crates) => {
  const said = promptOf(request);
  if (toolsOf(request).includes("open_path")) return calling("open_path", { path: "crates.txt" });
  if (request.body.response_format) {
    if (!said.includes("crates: 6")) return ledger("FileSurfer");
    return ledger(totalIn(request) ? null : hasCode(request) ? "ComputerTerminal" : "Assistant");
  }
  if (lastOf(request).includes("FINAL ANSWER")) return `FINAL ANSWER: ${totalIn(request)}`;
  return request.body.messages[0].role === "system" ? code(crates) : "Read the file, then multiply.";
};

export const groupChat: Script = (request, crates) => {
  const said = promptOf(request);
  if (said.startsWith("Write the code")) return code(crates);
  if (said.startsWith("Report")) return totalIn(request);
  return totalIn(request) ? "Reporter" : hasCode(request) ? "Terminal" : "Coder";
};

export const captainAgent: Script = (request, crates) => {
  const [said, total] = [promptOf(request), totalIn(request)];
  if (lastOf(request).includes("FINAL ANSWER")) return `FINAL ANSWER: ${total}`;
  if (request.body.tools) {
    const group = { group_name: "pears", building_task: "Count pears.", execution_task: "Count the pears." };
    return total ? `The total ${total} stands. TERMINATE` : calling("seek_experts_help", group);
  }
  if (said.includes("Only reply the names")) return "Math_Expert";
  if (said.includes("**Your role is**")) return total ? "TERMINATE" : code(crates);
  if (lastOf(request).includes("select the next role"))
    return total || !hasCode(request) ? "Math_Expert" : "Computer_terminal";
  return total ? `The total ${total} was found.` : "Counts things.";
};

export const webSurfer =
  (url: string) =>
  (request: MockRequest): MockCompletion => {
    if (toolsOf(request).includes("visit_url")) return calling("visit_url", { reasoning: "Look.", url });
    if (request.body.response_format) return { content: ledger(totalIn(request) ? null : "WebSurfer") };
    return { content: `FINAL ANSWER: ${totalIn(request)}` };
  };

export const graph: Script = (request, crates) => {
  const [, a, b] = /Multiply (\d+) by (\d+)/.exec(lastOf(request)) ?? [];
  return String(a ? Number(a) * Number(b) : lastOf(request).includes("count") ? crates : 7);
};

export const handoffs: Script = (request, crates) => {
  if (toolsOf(request).includes("transfer_to")) return calling("transfer_to_clerk", {});
  return /^\d+$/.test(lastOf(request)) ? `{"total": ${lastOf(request)}}` : calling("multiply", { a: crates, b: 7 });
};
