/** In order of first appearance. Node 20 has no `Map.groupBy`. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export class Counter<Key extends string | number = string> {
  /** In order of first appearance. */
  readonly counts = new Map<Key, number>();
  total = 0;

  constructor(keys: Iterable<Key> = []) {
    for (const key of keys) this.add(key);
  }

  /** Gives the key's new count. */
  add(key: Key): number {
    this.counts.set(key, this.of(key) + 1);
    this.total++;
    return this.of(key);
  }

  of(key: Key): number {
    return this.counts.get(key) ?? 0;
  }

  /** The commonest first, and then the least. */
  ranked(): [Key, number][] {
    return [...this.counts].sort(([a, first], [b, second]) => second - first || (a < b ? -1 : 1));
  }
}
