import type { Browser, Reading } from "./state.js";

// Each turn's request is the last message of its view, and opens with a sentence that no other turn uses.
// The simulated model knows the turns by those sentences. Any change here needs a new version of the system.

export const teamPrompt =
  "An Orchestrator leads four workers through a user's task. " +
  "The last message says which of them you are and what to write. Write only that.";

const roster = `Assistant: reasons, and writes Python or shell code. It cannot run code.
ComputerTerminal: runs the latest Python or sh code block in the conversation, and does nothing else.
FileSurfer: opens local files and folders, pages through them and finds text in them.
WebSurfer: searches the web, opens pages, follows links, fills in fields, and reads or summarises a page.`;

const quoted = (task: string): string => `<task>\n${task}\n</task>`;

export const factsHeading = "\n\n# The fact sheet\n";
export const planHeading = "\n\n# The plan\n";

export function taskLedger(task: string, facts: string, plan: string): string {
  return `# The task\n${quoted(task)}\n\n# The team\n${roster}${factsHeading}${facts}${planHeading}${plan}`;
}

export const factsPrompt = (task: string): string => `Orchestrator, draw up a fact sheet for this task.

${quoted(task)}

Use these four headings, with a few short bullets or none under each. Do not plan yet.
1. GIVEN: what the task states
2. TO LOOK UP: what must be found, and where
3. TO DERIVE: what must be worked out
4. GUESSES: what you recall or suspect`;

export const planPrompt = `Orchestrator, draw up a plan for this team.

${roster}

Write a few short bullets that say who does what. Leave out workers that are not needed.`;

export const ledgerPrompt = (task: string): string => `Orchestrator, fill in the progress ledger for this task.

${quoted(task)}

The workers:
${roster}

Reply with one JSON object with these five keys. Each holds {"reason": one short sentence, "answer": ...}.
- is_request_satisfied: true only if the conversation already holds the whole answer, else false
- is_in_loop: true if the same requests or replies keep coming back, else false
- is_progress_being_made: true if the team has just begun or the last reply helped, else false
- next_speaker: exactly one of "Assistant", "ComputerTerminal", "FileSurfer", "WebSurfer"
- instruction_or_question: what you tell that worker to do next, with the details it needs`;

export const ledgerCue =
  "Orchestrator, fill in the progress ledger now, for the conversation so far: one JSON object with the five keys.";

export const reviseFactsPrompt = (task: string, facts: string): string => `Orchestrator, revise the fact sheet.

${quoted(task)}

The team has stalled. Rewrite the sheet below under the same headings, with all that the team has learnt, \
since the conversation will be cleared. Add or change at least one guess.

<facts>
${facts}
</facts>`;

export const revisedFacts = (facts: string): string => `The revised fact sheet:\n<facts>\n${facts}\n</facts>`;

export const replanPrompt = `Orchestrator, replace the plan that stalled.

${roster}

Say in one sentence what went wrong. Then write a few short bullets that get around it.`;

export const finalAnswerPrompt = (task: string): string => `Orchestrator, give the final answer to this task.

${quoted(task)}

Go by the conversation above, and give your best guess if it is not enough. End with this line:
FINAL ANSWER: <answer>
The answer is a bare number, as few words as will do, or a comma-separated list of those. \
Follow any format that the task asks for; otherwise leave out units, articles and thousands separators.`;

export const assistantPrompt = (environment: string): string => `Assistant, carry out the last instruction.

Reason it out, or write code for the ComputerTerminal to run. ${environment}
Write at most one code block, tagged python or sh. It must be complete and print its results. \
If code failed, send all of it again, corrected. Never make up its output.`;

export function webSurferPrompt(browser: Browser): string {
  const controls = browser.controls.map(({ id, kind, label }) => `[${id}] ${kind}: ${label}`);
  const tools = [
    "- web_search: text is the query",
    "- visit_url: text is the address",
    browser.controls.some(({ kind }) => kind === "link") && "- click: id is the link",
    browser.controls.some(({ kind }) => kind === "input") && "- input_text: id is the field, text is what to submit",
    "- history_back",
    browser.page > 0 && "- page_up",
    browser.page < browser.pages - 1 && "- page_down",
    "- find_on_page: text is the words to jump to",
    "- answer_question: text is a question, answered from the whole open page",
    "- summarize_page",
    "- reply: text is your answer to the team, without browsing",
  ];
  return `WebSurfer, choose one browser action for the last instruction.

Address: ${browser.url}
Title: ${browser.title}
Viewport position: Showing page ${browser.page + 1} of ${browser.pages}.
Controls in view:
${controls.join("\n") || "none"}

The tools:
${tools.filter(Boolean).join("\n")}

Reply with one JSON object: {"reasoning": one short sentence, "tool": its name, "id": number or null, \
"text": string or null}.`;
}

export function readPagePrompt({ url, title, text, question }: Reading): string {
  const request =
    question === null
      ? "Summarise it in a paragraph or two."
      : `Answer this from the page alone, and say so if it does not tell.\nQuestion: ${question}`;
  return `WebSurfer, read this whole page.

Address: ${url}
Title: ${title}
<page>
${text}
</page>

${request}`;
}

export const fileSurferPrompt = (path: string, page: number): string =>
  `FileSurfer, choose file actions for the last instruction.

Open now: ${path} (page ${page + 1})

The tools:
- open_local_file: text is the path of a file or folder; "." lists all files
- page_up
- page_down
- find_on_page_ctrl_f: text is the words to jump to; * is a wildcard
- find_next

Reply with one JSON object: {"actions": [{"tool": its name, "text": string or null}], "reply": null}. \
The actions run in order, and the team sees the page where they end. \
To answer the team in words instead, leave "actions" empty and put the words in "reply".`;
