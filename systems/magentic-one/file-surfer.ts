import { type Transition, type Turn, turn, type Update, type World } from "butfor";
import { decideObject } from "../decide.js";
import { type FileAction, type FileCall, fileActionSchema } from "./actions.js";
import { reply, user, viewOf } from "./conversation.js";
import { fileSurferPrompt } from "./prompts.js";
import type { FilePosition, State } from "./state.js";
import { findPage, paginate, showViewport } from "./viewport.js";

/** Models, and the original's logs, often give the workspace as an absolute path or a URI. */
export function workspacePath(path: string): string {
  return path.trim().replace(/^(file:\/\/)?(\/workspace(\/|$))?(\.\/)*/, "") || ".";
}

async function read(state: State, world: World, path: string): Promise<{ title: string | null; pages: string[] }> {
  const document = await world.readDocument(path);
  if (!document.ok) return { title: "Error", pages: [document.problem] };
  return { title: document.title ?? null, pages: paginate(document.text, state.options.filePageSize, [/\s/]) };
}

async function step(state: State, world: World, at: FilePosition, { tool, text }: FileCall): Promise<FilePosition> {
  if (tool === "open_local_file") return { path: workspacePath(text ?? ""), page: 0, query: null };
  const { pages } = await read(state, world, at.path);
  // Code may have shortened the file since it was opened.
  const page = Math.min(at.page, pages.length - 1);
  if (tool === "page_up") return { ...at, page: Math.max(page - 1, 0) };
  if (tool === "page_down") return { ...at, page: Math.min(page + 1, pages.length - 1) };
  const query = tool === "find_next" ? at.query : text;
  if (query === null) return { ...at, page };
  return { ...at, query, page: findPage(pages, query, query === at.query ? page + 1 : page) ?? page };
}

export function settle(state: State, file: FilePosition): Update<State> {
  return { set: { file }, append: state.filesOpened.includes(file.path) ? {} : { filesOpened: [file.path] } };
}

async function surf(state: State, action: FileAction, { world }: { world: World }): Promise<Transition<State>> {
  if (action.actions.length === 0) return reply(state, "FileSurfer", action.reply ?? "");
  let file = state.file;
  for (const call of action.actions) file = await step(state, world, file, call);
  const { title, pages } = await read(state, world, file.path);
  const isRevisit =
    state.filesOpened.includes(file.path) && action.actions.some(({ tool }) => tool === "open_local_file");
  const shown = showViewport(
    { address: file.path, title, page: file.page, pages: pages.length, text: pages[file.page] ?? "" },
    isRevisit ? "You have opened this before." : undefined,
  );
  return reply(state, "FileSurfer", shown, settle(state, file));
}

export const fileSurfer: Turn<State> = turn<State, FileAction>({
  agent: () => "FileSurfer",
  action: fileActionSchema,
  view: (state) => viewOf(state.history, user(fileSurferPrompt(state.file.path, state.file.page))),
  decide: decideObject,
  apply: surf,
});
