const MB = 1024 * 1024;

export const LIMITS = {
  fileBytes: 100 * MB,
  /** All members of an archive, or all text streams of a PDF. */
  expandedBytes: 500 * MB,
  members: 10_000,
  pathDepth: 64,
  /** DOCX and PPTX are parsed into trees many times this size. */
  officeXmlBytes: 50 * MB,
  htmlBytes: 10 * MB,
  htmlDepth: 500,
  cells: 20_000_000,
  textLength: 100 * MB,
  pdfPages: 10_000,
  pdfSeconds: 300,
} as const;

export const megabytes = (bytes: number): string => `${bytes / MB} MB`;
export const count = (number: number): string => number.toLocaleString("en-US");

/** The content is to blame, not the reader. The message follows "… cannot be read: ". */
export class Unreadable extends Error {
  override readonly name = "Unreadable";
}

/** Runs a library's parser, and takes whatever it throws as damage to the file. */
export async function parsing<T>(format: string, parse: () => T | Promise<T>): Promise<T> {
  try {
    return await parse();
  } catch (cause) {
    throw cause instanceof Unreadable ? cause : new Unreadable(`it is a damaged ${format} file`, { cause });
  }
}

/** A running total that refuses the document once it passes `limit`. */
export function allowance(limit: number, refusal: string): (amount: number) => void {
  let spent = 0;
  return (amount) => {
    spent += amount;
    if (!(spent <= limit)) throw new Unreadable(refusal);
  };
}

export const cellAllowance = (): ((cells: number) => void) =>
  allowance(LIMITS.cells, `its tables span more than ${count(LIMITS.cells)} cells`);

export const textAllowance = (): ((length: number) => void) =>
  allowance(LIMITS.textLength, `it holds more than ${megabytes(LIMITS.textLength)} of text`);

export const expansionAllowance = (): ((bytes: number) => void) =>
  allowance(LIMITS.expandedBytes, `it expands to more than ${megabytes(LIMITS.expandedBytes)}`);
