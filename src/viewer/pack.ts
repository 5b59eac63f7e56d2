import { type Difference, differ, textAt } from "../trajectory/differences.js";
import type { ListedLog, ListedRun } from "./data/shapes.js";

/** All that a report holds. */
export interface Packed {
  runs: ListedRun[];
  logs: ListedLog[];
  /** The other runs that it holds. Only a filter by their id lists them. */
  others: ListedRun[];
  /** The place in `texts` of every other view, by the path that the server has for it. */
  views: Record<string, number>;
  /** Each view's JSON as a difference, whose rest is cut into pieces that are each kept once. */
  texts: [base: number, shared: number, ...pieces: number[]][];
  pieces: string[];
}

const SHORTEST_PIECE = 24;

function piecesOf(text: string): string[] {
  const pieces = [""];
  for (const piece of text.split(/(?<=\\n|\},)/)) {
    if ((pieces.at(-1)?.length ?? 0) < SHORTEST_PIECE) pieces[pieces.length - 1] += piece;
    else pieces.push(piece);
  }
  return pieces;
}

/** Packs views as they are made, so that they are never all in memory. */
export class Packer {
  readonly #views: Packed["views"] = {};
  readonly #texts: Packed["texts"] = [];
  readonly #numbers = new Map<string, number>();
  readonly #differ = differ();
  /** Of the texts that the differ has seen. */
  readonly #places: number[] = [];

  /** Returns the view's place. */
  add(path: string, view: object): number {
    const [base, shared, rest] = this.#differ(JSON.stringify(view));
    this.#places.push(this.#texts.length);
    return this.addDifference(path, [this.#places[base] ?? 0, shared, rest]);
  }

  addDifference(path: string, [base, shared, rest]: Difference): number {
    this.#views[path] = this.#texts.length;
    return this.#texts.push([base, shared, ...piecesOf(rest).map((piece) => this.#numberOf(piece))]) - 1;
  }

  packed(lists: Pick<Packed, "runs" | "logs" | "others">): Packed {
    return { ...lists, views: this.#views, texts: this.#texts, pieces: [...this.#numbers.keys()] };
  }

  #numberOf(piece: string): number {
    if (!this.#numbers.has(piece)) this.#numbers.set(structuredClone(piece), this.#numbers.size);
    return this.#numbers.get(piece) ?? 0;
  }
}

export function unpack({ views, texts, pieces }: Packed, path: string): unknown {
  const differenceAt = (place: number): Difference => {
    const [base = 0, shared = 0, ...numbers] = texts[place] ?? [];
    return [base, shared, numbers.map((number) => pieces[number]).join("")];
  };
  return Object.hasOwn(views, path) ? JSON.parse(textAt(differenceAt, views[path] ?? 0)) : undefined;
}
