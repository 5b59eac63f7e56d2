import { diffArrays, diffWordsWithSpace } from "diff";
import { parse, stringify } from "yaml";
import { canonicalJson, isPlainObject, type Json } from "../../trajectory/json.js";
import type { Step } from "../../trajectory/run.js";
import type { DiffLine } from "./shapes.js";

const CONTEXT_LINES = 2;
const GIST_LENGTH = 160;
const GIST_LEAD = 24;
/** Past so many edits a diff is slow to find and no use to read. */
const BOUNDED = { maxEditLength: 500 };

function readsBackAs(text: string, action: Json): boolean {
  try {
    return canonicalJson(parse(text, { logLevel: "error" })) === canonicalJson(action);
  } catch {
    return false;
  }
}

/** YAML keeps a message's own line breaks, which JSON would escape. */
export function actionText(action: Json): string {
  const yaml = stringify(action, { lineWidth: 0, blockQuote: "literal", aliasDuplicateObjects: false });
  // The writer loses the spaces of some blank lines, which a diff would then hide.
  return readsBackAs(yaml, action) ? yaml : `${JSON.stringify(action, null, 2)}\n`;
}

export function gistOf(text: string): string {
  const line = text
    .slice(0, 8 * GIST_LENGTH)
    .replace(/(?:\s|[=-]{4,})+/g, " ")
    .trim();
  return line.length > GIST_LENGTH ? `${line.slice(0, GIST_LENGTH)}…` : line;
}

export function stepGist({ agent, invalid, log, action }: Step): string {
  if (invalid !== undefined) return gistOf(`No valid action: ${invalid}`);
  // A program's step ends with what came back, such as a tool's result.
  const said =
    log.findLast(({ role }) => role.includes("->")) ?? log.findLast(({ role }) => role === agent) ?? log.at(-1);
  const fields = isPlainObject(action) ? Object.values(action).filter((field) => typeof field === "string") : [];
  return gistOf(said?.content ?? (fields.join(" · ") || actionText(action)));
}

function linesOf(kind: DiffLine["kind"], parts: DiffLine["parts"]): DiffLine[] {
  const lines: DiffLine[] = [{ kind, parts: [] }];
  for (const { text, changed } of parts) {
    for (const [index, piece] of text.split("\n").entries()) {
      if (index > 0) lines.push({ kind, parts: [] });
      if (piece !== "") lines.at(-1)?.parts.push({ text: piece, changed });
    }
  }
  for (const line of lines) {
    for (const [index, part] of line.parts.entries()) {
      if (part.text === " " && line.parts[index - 1]?.changed && line.parts[index + 1]?.changed) part.changed = true;
    }
  }
  // Every block ends with a line break.
  return lines.slice(0, -1);
}

function changedLines(before: string, after: string): DiffLine[] {
  const words = diffWordsWithSpace(before, after, BOUNDED);
  const side = (kind: "removed" | "added", whole: string): DiffLine[] => {
    const own = words?.filter((word) => word[kind] || !(word.added || word.removed));
    return linesOf(
      kind,
      own?.map((word) => ({ text: word.value, changed: word[kind] })) ?? [{ text: whole, changed: false }],
    );
  };
  return [...side("removed", before), ...side("added", after)];
}

/** Each line with the top-level field that it is in, so that no line is matched with its twin in another field. */
function placedLines(text: string): { field: string; line: string }[] {
  let field = "";
  return text.split(/(?<=\n)/).map((line) => {
    field = /^\w[^:]*(?=:)/.exec(line)?.[0] ?? field;
    return { field, line };
  });
}

/** Empty if nothing differs. */
export function actionDiff(original: Json, edited: Json): DiffLine[] {
  const [before, after] = [actionText(original), actionText(edited)];
  if (before === after) return [];
  const blocks = diffArrays(placedLines(before), placedLines(after), {
    ...BOUNDED,
    comparator: (a, b) => a.field === b.field && a.line === b.line,
  })?.map((block) => ({ ...block, value: block.value.map(({ line }) => line).join("") }));
  if (!blocks) return changedLines(before, after);
  const lines = blocks.flatMap((block, index) => {
    const [previous, next] = [blocks[index - 1], blocks[index + 1]];
    if (block.removed) return changedLines(block.value, next?.added ? next.value : "");
    if (block.added) return previous?.removed ? [] : changedLines("", block.value);
    return linesOf("same", [{ text: block.value, changed: false }]);
  });
  const isNear = (index: number): boolean =>
    lines.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1).some(({ kind }) => kind !== "same");
  return lines.flatMap((line, index): DiffLine[] => {
    if (isNear(index)) return [line];
    return index === 0 || isNear(index - 1) ? [{ kind: "gap", parts: [] }] : [];
  });
}

/** The new words of an edit. It starts just before them, or two edits of one long line would look the same. */
export function editGist(diff: readonly DiffLine[]): string {
  const parts = diff
    .filter(({ kind }) => kind === "added")
    .flatMap((line) => [...line.parts, { text: " ", changed: false }]);
  const textOf = (own: DiffLine["parts"]): string => own.map(({ text }) => text).join("");
  const first = Math.max(
    0,
    parts.findIndex(({ changed }) => changed),
  );
  const lead = textOf(parts.slice(0, first));
  const shown = lead.length > GIST_LEAD ? `…${lead.slice(-GIST_LEAD).replace(/^\S* /, "")}` : lead;
  return gistOf(shown + textOf(parts.slice(first))) || "(lines removed)";
}
