import { type Transition, type Turn, turn, type World } from "butfor";
import { decideObject } from "../decide.js";
import { type TextAction, textSchema, type WebAction, webActionSchema } from "./actions.js";
import { arrive, load, look, searchAddress, typedAddress, viewportsOf, type WebPage } from "./browser.js";
import { decideText, reply, user, viewOf } from "./conversation.js";
import { readPagePrompt, webSurferPrompt } from "./prompts.js";
import { type Address, currentVisit, type Position, type State } from "./state.js";
import { findPage, oneLine, paginate } from "./viewport.js";

const agent = (): string => "WebSurfer";
const say = (state: State, text: string): Transition<State> => reply(state, "WebSurfer", text);
const failed = (state: State, did: string, problem: string): Transition<State> =>
  say(state, `${did}\n\nThat failed: ${problem}`);

async function open(state: State, world: World, did: string, address: Address): Promise<Transition<State>> {
  const page = await load(world, address);
  if (!page.ok) return failed(state, did, page.problem);
  const { browser, shown } = look(state, page, state.visits.length, 0);
  return reply(state, "WebSurfer", `${did}\n\n${shown}`, arrive(state, address, browser));
}

function move(state: State, did: string, page: WebPage, to: Position): Transition<State> {
  const { browser, shown } = look(state, page, to.visit, to.page);
  return reply(state, "WebSurfer", `${did}\n\n${shown}`, { set: { browser } });
}

async function goBack(state: State, world: World): Promise<Transition<State>> {
  const did = "I went back.";
  const { from } = currentVisit(state);
  const earlier = from && state.visits[from.visit];
  if (!from || !earlier) return failed(state, did, "there is no earlier page.");
  const page = await load(world, earlier);
  return page.ok ? move(state, did, page, from) : failed(state, did, page.problem);
}

async function useControl(state: State, world: World, page: WebPage, action: WebAction): Promise<Transition<State>> {
  const control = page.controls.find(({ id }) => id === action.id);
  if (action.tool === "click") {
    if (control?.kind !== "link")
      return failed(state, `I tried to click [${action.id}].`, "the page has no such link.");
    return open(state, world, `I clicked '${oneLine(control.label)}'.`, { url: control.url, form: null });
  }
  if (control?.kind !== "input")
    return failed(state, `I tried to type into [${action.id}].`, "the page has no such field.");
  const text = oneLine(action.text ?? "");
  const { url, method, name, fields } = control.form;
  const form = { method, fields: { ...fields, [name]: text } };
  return open(state, world, `I typed '${text}' into '${oneLine(control.label)}'.`, { url, form });
}

function scroll(state: State, page: WebPage, by: 1 | -1): Transition<State> {
  const viewports = viewportsOf(state, page);
  // A position read from a log is an estimate, and may lie past the end.
  const to = { visit: state.browser.visit, page: Math.min(state.browser.page, viewports.length - 1) + by };
  const did = `I scrolled ${by > 0 ? "down" : "up"} one page.`;
  if (viewports[to.page] !== undefined) return move(state, did, page, to);
  return failed(state, did, `this is the ${by > 0 ? "end" : "top"} of the page.`);
}

/** Looks below the viewport first, since the team has seen what is in it. */
function find(state: State, page: WebPage, query: string): Transition<State> {
  const did = `I looked for '${oneLine(query)}' on the page.`;
  const found = findPage(viewportsOf(state, page), query, state.browser.page + 1);
  if (found === null) return failed(state, did, "the page does not have those words.");
  return move(state, did, page, { visit: state.browser.visit, page: found });
}

function startReading(state: State, page: WebPage, question: string | null): Transition<State> {
  const [first = "", ...rest] = paginate(page.text, state.options.wholePageSize, [/\s/]);
  const text = rest.length === 0 ? first : `${first}\n[The rest of the page is cut.]`;
  return {
    update: { set: { reading: { url: page.url, title: oneLine(page.title), text, question }, turn: "readPage" } },
  };
}

async function browse(state: State, action: WebAction, { world }: { world: World }): Promise<Transition<State>> {
  const text = action.text ?? "";
  if (action.tool === "reply") return say(state, text);
  if (action.tool === "web_search")
    return open(state, world, `I searched for '${oneLine(text)}'.`, searchAddress(text));
  if (action.tool === "visit_url") return open(state, world, `I opened '${oneLine(text)}'.`, typedAddress(text));
  if (action.tool === "history_back") return goBack(state, world);

  const page = await load(world, currentVisit(state));
  if (!page.ok) return failed(state, "I reloaded the page.", page.problem);
  switch (action.tool) {
    case "click":
    case "input_text":
      return useControl(state, world, page, action);
    case "page_up":
      return scroll(state, page, -1);
    case "page_down":
      return scroll(state, page, 1);
    case "find_on_page":
      return find(state, page, text);
    case "answer_question":
      return startReading(state, page, text);
    case "summarize_page":
      return startReading(state, page, null);
  }
}

export const webSurfer: Turn<State> = turn<State, WebAction>({
  agent,
  action: webActionSchema,
  view: (state) => viewOf(state.history, user(webSurferPrompt(state.browser))),
  decide: decideObject,
  apply: browse,
});

export const readPage: Turn<State> = turn<State, TextAction>({
  agent,
  action: textSchema,
  view: ({ reading }) => {
    if (!reading) throw new Error("The WebSurfer has no page to read.");
    return viewOf([], user(readPagePrompt(reading)));
  },
  decide: decideText,
  apply: (state, { text }) => reply(state, "WebSurfer", text, { set: { reading: null } }),
});
