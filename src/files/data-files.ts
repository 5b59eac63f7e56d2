import { dirname, join, resolve } from "node:path";

const READS = /^(readFile(Sync)?|createReadStream)$/;
const WRITES = /^((write|append)File(Sync)?|createWriteStream)$/;
const MOVES = /^(rename|copyFile)(Sync)?$/;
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

/** Where the files may be that a module reads, and writes, by a path written out in it: beside it, or in the working folder. */
export function dataNamedIn(file: string, words: readonly string[]): { read: string[]; written: string[] } {
  const argumentsOf = (call: RegExp): number[] =>
    words.flatMap((word, index) => (call.test(word) && words[index + 1] === "(" ? index + 2 : []));
  const placesAt = (starts: readonly number[]): string[] =>
    starts.map((start) => pathIn(words, start)).flatMap((path) => [join(dirname(file), path), resolve(path)]);
  const targets = argumentsOf(MOVES).map((start) => start + expressionAt(words, start).length + 1);
  return { read: placesAt(argumentsOf(READS)), written: placesAt([...argumentsOf(WRITES), ...targets]) };
}
