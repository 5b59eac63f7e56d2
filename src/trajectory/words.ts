export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en-US")} ${noun}${amount === 1 ? "" : "s"}`;
}

/** A piece of text, or the condition that left it out. */
export type Part = string | false | 0 | null | undefined;

export const present = (parts: readonly Part[]): string[] => parts.filter((part) => typeof part === "string");

export const lines = (...parts: readonly (Part | readonly Part[])[]): string => present(parts.flat()).join("\n");
