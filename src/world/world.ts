import type { Control, Problem, SearchResults } from "./results.js";

export type { Control, Problem, SearchResults };

export interface Form {
  method: "get" | "post";
  fields: Record<string, string>;
}

export interface WebPage {
  readonly ok: true;
  /** After redirects. */
  readonly url: string;
  readonly title: string;
  /** Markdown. */
  readonly text: string;
  readonly controls: Control[];
  /** Set if the address was a download: its path in the workspace. */
  readonly savedAs?: string;
}

export interface DocumentText {
  readonly ok: true;
  readonly title?: string;
  /** Markdown; for a folder, a listing. */
  readonly text: string;
}

export interface Program {
  readonly language: "python" | "sh";
  readonly code: string;
  /**
   * Python modules that the code can import, as name to source. They and the code can also import `butfor_world`,
   * whose `search(query)`, `fetch(url)` and `read_document(path)` return this world's results as dictionaries.
   */
  readonly modules?: Readonly<Record<string, string>>;
}

export interface Execution {
  /** 124 after a timeout. */
  readonly exitCode: number;
  /** Standard output, then standard error. */
  readonly output: string;
}

/** One branch's files, web and sandbox. The first result of each request serves every branch of the task. */
export interface World {
  listFiles(): string[];
  /** Writes nothing, and says why, if the path leaves the workspace or cannot name a file. */
  writeFile(path: string, content: string | Uint8Array): Problem | undefined;
  /** A file or folder of the workspace. */
  readDocument(path: string): Promise<DocumentText | Problem>;
  fetch(url: string, form?: Form): Promise<WebPage | Problem>;
  search(query: string): Promise<SearchResults | Problem>;
  /** Runs in the workspace, and keeps the files that it changes. */
  run(program: Program): Promise<Execution>;
  /** Indices of the `limit` texts nearest to the query, best first: lexically, or by the embedding model. */
  rank(query: string, texts: readonly string[], limit: number): Promise<number[]>;
}
