import { type Document, isAlias, isNode, isScalar, LineCounter, parseAllDocuments, type Scalar, visit } from "yaml";
import { messageOf, refuse } from "../trajectory/errors.js";
import type { Json } from "../trajectory/json.js";
import { BadRecord, MAX_DEPTH, MB, quote, tooDeep } from "./records/record.js";

const MAX_YAML_MB = 16;
const MAX_ALIAS_USES = 10_000;

export interface ParsedYaml {
  readonly document: Document;
  lineAt(offset: number): number;
  /** What the document holds now, with its aliases resolved. */
  value(): Json;
}

/**
 * Whether the comment after unquoted text may be the rest of that text, as in "Room #12" or "What is the # of legs?".
 * A remark is set off by two spaces, or by one on either side after a single word or a finished sentence.
 */
function runsOnIntoComment({ type, value, source = "", range }: Scalar, text: string): boolean {
  if (type !== "PLAIN" || !range || (typeof value !== "string" && source !== "")) return false;
  const after = text.slice(range[1], range[1] + 4);
  return /^ ?#(?:[^\s#]| \d)/.test(after) || (after.startsWith(" #") && /\s/.test(source) && !/[.?!]$/.test(source));
}

/** The documents that are not empty. Whatever YAML would silently change is refused, by line. */
export function parseYaml(text: string, path: string): ParsedYaml[] {
  if (text.length > MAX_YAML_MB * MB) {
    refuse(`${path} is over the limit of ${MAX_YAML_MB} MB for YAML. Save it as JSON.`);
  }
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => Math.max(1, lineCounter.linePos(offset).line);
  const placeAt = (offset = 0): string => `${path}, line ${lineAt(offset)}`;

  const documents = parseAllDocuments(text, { lineCounter, merge: true, prettyErrors: false });
  return documents.flatMap((document) => {
    // An unknown tag would drop the first word of "!Never guess".
    const error = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
    if (error?.code === "RESOURCE_EXHAUSTION") throw tooDeep(placeAt(error.pos[0]));
    if (error) {
      const line = text.split("\n", lineAt(error.pos[0])).at(-1) ?? "";
      const fix = /^\s*\t|:\u00a0/.test(line)
        ? "Put ordinary spaces in place of this line's tabs or no-break spaces."
        : 'Check the indentation and the "- " before each item, and quote text that has ": " in it.';
      throw new BadRecord(placeAt(error.pos[0]), `not valid YAML: ${quote(error.message)}. ${fix}`);
    }
    const anchors = new Map<string, unknown>();
    visit(document, {
      Node(key, node, ancestors) {
        const place = (): string => placeAt(node.range?.[0]);
        if (ancestors.length > 2 * MAX_DEPTH) throw tooDeep(place());
        if (key === "key" && !isScalar(node))
          throw new BadRecord(place(), "a field's name is not text. Put the value in quotes.");
        if (isScalar(node) && runsOnIntoComment(node, text)) {
          const fix = "Put the whole text in quotes, or two spaces before a comment.";
          throw new BadRecord(place(), `YAML ends the text ${quote(node.source ?? "")} at the "#" after it. ${fix}`);
        }
        if (node.anchor) anchors.set(node.anchor, node);
        const target = isAlias(node) ? anchors.get(node.source) : node;
        if (isAlias(node) && (!isNode(target) || ancestors.includes(target))) {
          throw new BadRecord(
            place(),
            `${quote(`*${node.source}`)} refers to no earlier anchor. If it is text, put it in quotes.`,
          );
        }
      },
    });
    const value = (): Json => {
      try {
        return document.toJS({ maxAliasCount: MAX_ALIAS_USES });
      } catch (cause) {
        const limit = `An anchor may be used ${MAX_ALIAS_USES} times, through aliases of aliases too.`;
        throw new BadRecord(path, `not valid YAML: ${quote(messageOf(cause))}. ${limit}`);
      }
    };
    return isScalar(document.contents) && document.contents.value === null ? [] : [{ document, lineAt, value }];
  });
}

export function parseOneYaml(text: string, path: string): ParsedYaml | undefined {
  const [first, second] = parseYaml(text, path);
  if (!second) return first;
  const place = `${path}, line ${second.lineAt(second.document.range?.[0] ?? 0)}`;
  throw new BadRecord(place, "the file may hold only one YAML document. Remove the second document.");
}
