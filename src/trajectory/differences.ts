// Each prompt of a run repeats the transcript, so together they grow with the square of its length. The page runs this too.

/** A text as so many characters of an earlier one, named by its place, and the rest. */
export type Difference = readonly [base: number, shared: number, rest: string];

/** Enough to find each agent's last turn. */
const RECENT_TEXTS = 32;

/** How long an opening two texts share, if it is longer than `least`. Otherwise at most `least`. */
export function sharedLength(a: string, b: string, least = 0): number {
  if (a[least] !== b[least] || a.slice(0, least + 1) !== b.slice(0, least + 1)) return 0;
  let [low, high] = [least, Math.min(a.length, b.length)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (a.slice(low, middle) === b.slice(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The result takes texts one after another, and keeps only the last few of them whole. */
export function differ(): (text: string) => Difference {
  let recent: { place: number; text: string }[] = [];
  return (text) => {
    let [base, shared] = [0, 0];
    for (const earlier of recent) {
      const length = sharedLength(text, earlier.text, shared);
      if (length > shared) [base, shared] = [earlier.place, length];
    }
    recent = [{ place: (recent[0]?.place ?? -1) + 1, text }, ...recent.slice(0, RECENT_TEXTS - 1)];
    // A slice would keep the whole text in memory.
    return [base, shared, structuredClone(text.slice(shared))];
  };
}

export function textAt(differenceAt: (place: number) => Difference | undefined, place: number): string {
  const parts: string[] = [];
  for (let next = place, wanted = Infinity; wanted > 0; ) {
    const [base, shared, rest] = differenceAt(next) ?? [0, 0, ""];
    if (shared < wanted) parts.push(rest.slice(0, wanted - shared));
    wanted = base < next ? Math.min(wanted, shared) : 0;
    next = base;
  }
  return parts.reverse().join("");
}
