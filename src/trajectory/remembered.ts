/** A `Map`, a `WeakMap` or a cache. */
interface Memory<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** The value under a key, which is made and kept if there is none. */
export function remembered<Key, Value>(known: Memory<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}
