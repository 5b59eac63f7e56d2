import { isUtf8 } from "node:buffer";
import { decodeBuffer, getEncoding } from "encoding-sniffer";
import { refuse } from "../trajectory/errors.js";

/** By the byte-order mark, else `charset`, else the markup's own declaration, else as UTF-8 or Windows-1252. */
export function decode(bytes: Uint8Array, charset = isUtf8(bytes) ? "utf-8" : ""): { text: string; encoding: string } {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const defaultEncoding = isUtf8(bytes) ? "utf-8" : "windows-1252";
  const options = { transportLayerEncodingLabel: charset, defaultEncoding, maxBytes: 4096 };
  const text = decodeBuffer(buffer, options).replace(/\r{0,2}\n|\r/g, "\n");
  return { text, encoding: getEncoding(buffer, options).toLowerCase() };
}

/** The text of a user's file. A legacy code page is not guessed: a wrong guess changes answers. */
export function decodeText(bytes: Buffer, path: string, formats = "CSV, JSON, JSON Lines, YAML or Parquet"): string {
  const { text, encoding } = decode(bytes, "utf-8");
  if (text.includes("\0")) {
    const kinds = "a workbook, an archive, misnamed Parquet and UTF-16 with no byte-order mark have";
    const place = `${path}, line ${lineAt(text, text.indexOf("\0"))}`;
    refuse(`${place}: there is a NUL character, as ${kinds}. Save it as ${formats}, in UTF-8.`);
  }
  if (encoding === "utf-8" && !isUtf8(bytes)) {
    const place = `${path}, line ${lineAt(text, text.indexOf("\ufffd"))}`;
    refuse(`${place}: this is not UTF-8. Save the file as UTF-8 (in Excel, "CSV UTF-8").`);
  }
  // Files joined with cat have a byte-order mark at the start of each part.
  return text.replace(/^\ufeff+/gm, "");
}

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

/** Text saved from a chat keeps its Markdown fence. The line numbers stay as they are. */
export function withoutFence(text: string): string {
  const body = text.trimEnd();
  const isFenced = body.trimStart().startsWith("```") && body.endsWith("\n```");
  return isFenced ? body.slice(0, -3).replace(/```.*/, "") : text;
}
