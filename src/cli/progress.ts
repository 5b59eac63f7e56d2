import type { JobEvent } from "../trajectory/events.js";
import type { Cost } from "../trajectory/usage.js";
import { count, formatCost } from "../trajectory/words.js";
import { clip } from "./print/format.js";
import { printable, type Terminal, warn } from "./terminal.js";

/** One line on standard error: redrawn on a terminal, and repeated now and then in a log. */
export class Progress {
  readonly #terminal: Terminal;
  readonly #timer: NodeJS.Timeout;
  #activity = "";
  #replays = 0;
  #cost: Cost | undefined;
  #shown = "";

  constructor(terminal: Terminal) {
    this.#terminal = terminal;
    this.#timer = setInterval(() => this.#draw(), terminal.interactive ? 200 : 10_000).unref();
  }

  readonly onEvent = (event: JobEvent): void => {
    if (event.type === "progress") {
      this.#activity = `${event.activity} ${event.done}/${event.total}${event.detail ? `, ${event.detail}` : ""}`;
    } else if (event.type === "cost") {
      this.#cost = event.cost;
    } else if (event.type === "warning") {
      this.#erase();
      warn(this.#terminal, event.message);
    } else if (event.type === "run" && event.parent !== null) {
      this.#replays++;
    }
  };

  stop(): void {
    clearInterval(this.#timer);
    this.#erase();
  }

  #draw(): void {
    if (this.#activity === "") return;
    const parts = [
      this.#activity,
      this.#replays > 0 && count(this.#replays, "replay"),
      this.#cost && formatCost(this.#cost),
    ];
    const line = printable(parts.filter(Boolean).join(" · "));
    if (line === this.#shown) return;
    this.#shown = line;
    const { interactive, columns } = this.#terminal;
    this.#terminal.err(interactive ? `\r\x1b[K${clip(line, columns - 1)}` : `${line}\n`);
  }

  #erase(): void {
    if (this.#terminal.interactive && this.#shown !== "") this.#terminal.err("\r\x1b[K");
    this.#shown = "";
  }
}
