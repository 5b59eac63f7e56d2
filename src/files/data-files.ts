import { dirname, join, resolve } from "node:path";

const READS = /^(readFile(Sync)?|createReadStream)$/;
const WRITES = /^((write|append)File(Sync)?|createWriteStream)$/;
const ENDS = /^([,;]|const|let|var|export|import|function)$/;

/** The words of the expression that starts at `start`. */
function expressionAt(words: readonly string[], start: number): string[] {
  let end = start;
  for (let depth = 0; end < words.length; end++) {
    const word = words[end] as string;
    depth += Number(word === "(") - Number(word === ")");
    if (depth < 0 || (depth === 0 && ENDS.test(word))) break;
  }
  return words.slice(start, end);
}

/** The texts in an expression, and in the constants that it names, joined as a path. */
function pathIn(words: readonly string[], start: number, followed: readonly string[] = []): string {
  const parts = expressionAt(words, start).map((word) => {
    if (/^(["'`]).*\1$/.test(word)) return word.slice(1, -1);
    const declared = words.findIndex((it, at) => it === word && words[at - 1] === "const" && words[at + 1] === "=");
    return declared < 0 || followed.includes(word) ? "" : pathIn(words, declared + 2, [...followed, word]);
  });
  return parts.some(Boolean) ? join(...parts) : "";
}

/**
 * Where the files may be that a module reads by a path written out in it: beside it, or in the working folder. One
 * that it also writes is no input.
 */
export function dataNamedIn(file: string, words: readonly string[]): string[] {
  const given = (call: RegExp): string[] =>
    words.flatMap((word, index) => (call.test(word) && words[index + 1] === "(" ? pathIn(words, index + 2) : []));
  const written = given(WRITES);
  const read = given(READS).filter((path) => !written.includes(path));
  return read.flatMap((path) => [join(dirname(file), path), resolve(path)]);
}
