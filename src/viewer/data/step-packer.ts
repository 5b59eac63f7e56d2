import { LRUCache } from "lru-cache";
import type { Store } from "../../store/store.js";
import type { Run, Step } from "../../trajectory/run.js";
import type { Packer } from "../pack.js";
import { shownCalls } from "./run.js";
import type { StepView } from "./shapes.js";

/** The end of a packed prompt's JSON, and how much of its view comes before that. */
interface End {
  readonly place: number;
  readonly bytes: Buffer;
  readonly before: { readonly bytes: number; readonly characters: number };
}

const OPENING = '{"saw":';
const continuesCharacter = (byte = 0): boolean => byte >> 6 === 0b10;

/** Packs a stored prompt as the difference that the store holds. Reading each whole takes the square of a run's length. */
export class StepPacker {
  readonly #store: Store;
  readonly #packer: Packer;
  /** By call. The store takes a prompt's base from the last few. */
  readonly #ends = new LRUCache<string, End>({ max: 64 });

  constructor(store: Store, packer: Packer) {
    this.#store = store;
    this.#packer = packer;
  }

  async add(run: Run, step: Step, read: () => Promise<StepView>): Promise<void> {
    const path = `runs/${run.id}/steps/${step.step}`;
    const [key = ""] = step.calls;
    const stored = this.#store.journal.findPromptDifference(run.task.key, key);
    const base = this.#ends.get(stored?.base ?? "");
    if (!stored || !base || stored.shared < Math.max(base.before.bytes, stored.rest.length)) {
      const { saw, ...others } = await read();
      const place = this.#packer.add(path, { saw, ...others });
      const before = { bytes: 0, characters: OPENING.length };
      if (stored) this.#ends.set(key, { place, bytes: Buffer.from(JSON.stringify(saw)), before });
      return;
    }
    const shared = stored.shared - base.before.bytes;
    let cut = shared;
    while (continuesCharacter(base.bytes[cut])) cut--;
    const bytes = Buffer.concat([base.bytes.subarray(cut, shared), stored.rest]);
    const characters = base.before.characters + base.bytes.toString("utf8", 0, cut).length;
    const others: Omit<StepView, "saw"> = { problem: null, calls: shownCalls(this.#store, run, step) };
    const place = this.#packer.addDifference(path, [
      base.place,
      characters,
      `${bytes},${JSON.stringify(others).slice(1)}`,
    ]);
    this.#ends.set(key, { place, bytes, before: { bytes: base.before.bytes + cut, characters } });
  }
}
