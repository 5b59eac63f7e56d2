import { isUtf8 } from "node:buffer";
import { buffer } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import yauzl, { type Entry, type ZipFile } from "yauzl";
import { foldersAbove } from "../workspace.js";
import { count, expansionAllowance, LIMITS, parsing, Unreadable } from "./limits.js";
import { asBuffer } from "./sniff.js";

export interface Archive {
  /** By safe relative path. No path is a folder of another. */
  members: Map<string, Uint8Array>;
  /** Names that were left out, each with the reason. */
  skipped: string[];
}

function nameOf(entry: Entry): string {
  // macOS and Linux write UTF-8 names without setting the flag that says so.
  const utf8Flag = isUtf8(entry.fileNameRaw) ? 0x800 : 0;
  return yauzl.getFileNameLowLevel(entry.generalPurposeBitFlag | utf8Flag, entry.fileNameRaw, entry.extraFields, false);
}

function safePath(name: string): string | undefined {
  const parts = name.split("/").filter((part) => part !== "" && part !== ".");
  const escapes = /^(\/|[a-z]:)/i.test(name) || parts.includes("..");
  const unusable =
    parts.length === 0 ||
    parts.length > LIMITS.pathDepth ||
    Buffer.byteLength(name) > 1024 ||
    parts.some((part) => /\p{Cc}/u.test(part) || part === "__proto__" || Buffer.byteLength(part) > 255);
  return escapes || unusable ? undefined : parts.join("/");
}

const isLink = (entry: Entry): boolean => ((entry.externalFileAttributes >>> 16) & 0o170000) === 0o120000;

/** Decides from the directory alone, so an archive past a limit is refused before anything is inflated. */
async function chooseEntries(zip: ZipFile): Promise<{ entries: Map<string, Entry>; skipped: string[] }> {
  if (zip.entryCount > LIMITS.members) throw new Unreadable(`it has more than ${count(LIMITS.members)} members`);
  const spend = expansionAllowance();
  const entries = new Map<string, Entry>();
  const folders = new Set<string>();
  const skipped: string[] = [];
  const isTaken = (path: string): boolean =>
    entries.has(path) || folders.has(path) || foldersAbove(path).some((folder) => entries.has(folder));

  for await (const entry of zip.eachEntry()) {
    const name = nameOf(entry);
    if (name.endsWith("/") || name.startsWith("__MACOSX/")) continue;
    if (entry.isEncrypted()) throw new Unreadable("it is protected by a password");
    if (!entry.canDecodeFileData()) throw new Unreadable("it is compressed by a method other than Deflate");
    spend(entry.uncompressedSize);
    const path = safePath(name);
    if (path === undefined || isLink(entry) || isTaken(path)) {
      const reason = path === undefined ? "an unsafe path" : isLink(entry) ? "a link" : "its path is taken";
      skipped.push(`${JSON.stringify(name.slice(0, 200))} (${reason})`);
      continue;
    }
    entries.set(path, entry);
    for (const folder of foldersAbove(path)) folders.add(folder);
  }
  return { entries, skipped };
}

export function unzip(content: Uint8Array): Promise<Archive> {
  return parsing("ZIP or Office", async () => {
    // yauzl stops a member as soon as it outgrows the size that the directory gave.
    const zip = await yauzl.fromBufferPromise(asBuffer(content), { decodeStrings: false, validateEntrySizes: true });
    const { entries, skipped } = await chooseEntries(zip);
    const members = new Map<string, Uint8Array>();
    for (const [path, entry] of entries) {
      const bytes = await buffer(await zip.openReadStreamPromise(entry));
      if (bytes.length > 0 && crc32(bytes) !== entry.crc32) throw new Error(`${path} fails its checksum`);
      members.set(path, new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length));
    }
    return { members, skipped };
  });
}

export function listArchive({ members, skipped }: Archive): string {
  return [
    `A ZIP archive of ${members.size} ${members.size === 1 ? "file" : "files"}:`,
    ...[...members].map(([path, bytes]) => `- ${path} (${bytes.length} bytes)`),
    ...(skipped.length > 0 ? ["", "Left out:", ...skipped.map((line) => `- ${line}`)] : []),
  ].join("\n");
}
