import { join } from "node:path";
import { decodeText } from "../files/decode-text.js";
import { readBytes } from "../files/records/file.js";
import {
  BadRecord,
  type FileRecord,
  isObject,
  MAX_FILE_MB,
  MB,
  quote,
  refuseProblems,
} from "../files/records/record.js";
import { refuse } from "../trajectory/errors.js";
import type { Json } from "../trajectory/json.js";
import type { Page } from "../trajectory/task.js";
import { filledText } from "./fields.js";
import { filesUnder } from "./listing.js";

const FRONT_MATTER = /^\s*---[ \t]*\n(?:[\s\S]*?\n)?(?=---[ \t]*(?:\n|$))/;

function toPages(records: readonly FileRecord[]): Page[] {
  const places = new Map<string, string>();
  return records.map((record) => {
    const url = filledText(record, ["url"]);
    if (url === undefined || !/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      const found = url === undefined ? "the page has no url" : `${quote(url)} is not a web address`;
      throw new BadRecord(record.place, `${found}. Give it one, such as "url: https://example.org/about".`);
    }
    const address = new URL(url).href.replace(/\/?(?:#.*)?$/, "");
    const earlier = places.get(address);
    if (earlier !== undefined) {
      throw new BadRecord(record.place, `${quote(url)} is taken already (${earlier}). Give each page its own.`);
    }
    places.set(address, record.place);
    const content = filledText(record, ["content"]);
    if (content === undefined) throw new BadRecord(record.place, "the page has no content. Write some, or remove it.");
    return { url, title: filledText(record, ["title"]) ?? /^# +(.+)/m.exec(content)?.[1] ?? url, content };
  });
}

/** Adds the pages that are written into a task file. With none it returns the same array, for tasks to share. */
export function withInlinePages(pages: Page[], value: Json | undefined, place: string): Page[] {
  if (value === undefined) return pages;
  if (!Array.isArray(value) || !value.every(isObject)) {
    throw new BadRecord(
      place,
      '"pages" must be a list of { url, title, content }. Rename the field if it is not that.',
    );
  }
  if (value.length === 0) return pages;
  const common = pages.map((fields) => ({ place: "the pages that all tasks share", fields }));
  return toPages([...common, ...value.map((fields, index) => ({ place: `${place}, page ${index + 1}`, fields }))]);
}

/** A scenario's pages: Markdown files, each with its `url` in YAML front matter. */
export async function readPages(folder: string): Promise<Page[]> {
  const { readYaml } = await import("../files/records/yaml.js");
  const records: FileRecord[] = [];
  let totalBytes = 0;
  for (const name of await filesUnder(folder)) {
    const path = join(folder, name);
    if (!/\.(?:md|markdown)$/i.test(name)) {
      refuse(`${path} is not a Markdown page. Name it *.md, or move it to files/.`);
    }
    const bytes = await readBytes(path);
    totalBytes += bytes.length;
    if (totalBytes > MAX_FILE_MB * MB) {
      refuse(`The pages in ${folder} are over the limit of ${MAX_FILE_MB} MB. Remove some.`);
    }
    const text = decodeText(bytes, path);
    const place = `${path}, line 1`;
    const frontMatter = FRONT_MATTER.exec(text)?.[0];
    if (frontMatter === undefined) {
      throw new BadRecord(place, 'the page has no front matter. Begin it with the lines "---", "url: ..." and "---".');
    }
    const contents = readYaml(frontMatter, path, ["url"]);
    refuseProblems(contents);
    records.push({ place, fields: { ...contents.records[0]?.fields, content: text.slice(frontMatter.length + 3) } });
  }
  return toPages(records);
}
