import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { LogEntry } from "../../trajectory/log.js";
import { modelName } from "../../trajectory/model-name.js";
import { count } from "../../trajectory/words.js";
import type { DiffLine, Rate } from "../data/shapes.js";
import { canOpen, type Loaded } from "./data.js";
import { link } from "./navigation.js";
import { intervalText, percent, spaced, uncountedText } from "./words.js";

/** Every tone has a sign too, so that no colour carries meaning alone. */
const TONES: Record<string, [tone: string, sign: string]> = {
  success: ["good", "✓"],
  failure: ["bad", "✕"],
  error: ["warn", "!"],
  doubted: ["warn", "?"],
  decisive: ["bad", "◆"],
  certified: ["good", "✓"],
  confirmed: ["good", "✓"],
  uncertified: ["warn", "?"],
  undecided: ["warn", "?"],
  "not-earliest": ["warn", "←"],
  "earlier-code": ["warn", "!"],
  "old-rule": ["warn", "!"],
};

export const toneOf = (kind: string): [tone: string, sign: string] =>
  (Object.hasOwn(TONES, kind) && TONES[kind]) || ["plain", ""];

export function Badge({ kind }: { kind: string }): VNode {
  const [tone, sign] = toneOf(kind);
  return (
    <span class={`badge ${tone}`}>
      {sign && <span aria-hidden="true">{sign} </span>}
      {spaced(kind)}
    </span>
  );
}

export const Model = ({ id }: { id: string }): VNode => <span class="badge model">{modelName(id)}</span>;

/** Plain text where a report lacks the target. */
export function Link(props: { to: string; query?: Parameters<typeof link>[1]; children: ComponentChildren }): VNode {
  const { to, query, children } = props;
  return canOpen(to) ? <a href={link(to, query)}>{children}</a> : <span>{children}</span>;
}

export function Text({ text, limit = 1500, code }: { text: string; limit?: number; code?: boolean }): VNode {
  const [expanded, setExpanded] = useState<string>();
  const isCut = text.length > 1.25 * limit && expanded !== text;
  return (
    <div class={code ? "text code" : "text"}>
      {isCut ? `${text.slice(0, limit)}… ` : text.trimEnd()}
      {isCut && (
        <button type="button" class="quiet" onClick={() => setExpanded(text)}>
          Show all {count(text.length, "character")}
        </button>
      )}
    </div>
  );
}

export function Entries({ entries, limit }: { entries: readonly LogEntry[]; limit?: number }): VNode {
  return (
    <div class="entries">
      {entries.map(({ role, name, content }, index) => (
        <div key={index} class="entry">
          <div class="speaker">{name ?? role}</div>
          <Text text={content} limit={limit} />
        </div>
      ))}
    </div>
  );
}

const DIFF_SIGNS = { same: " ", removed: "−", added: "+", gap: "⋯" };

export function Diff({ lines }: { lines: readonly DiffLine[] }): VNode {
  return (
    <div class="diff">
      {lines.map(({ kind, parts }, index) => (
        <div key={index} class={kind}>
          <span class="sign">{DIFF_SIGNS[kind]}</span>
          <span>{parts.map(({ text, changed }, part) => (changed ? <mark key={part}>{text}</mark> : text))}</span>
        </div>
      ))}
    </div>
  );
}

/** A share from 0 to 1, as a point on its interval. */
export function Gauge({ share, interval: [low, high] }: { share: number; interval: readonly [number, number] }): VNode {
  return (
    <span class="gauge" aria-hidden="true">
      <span class="range" style={{ left: `${100 * low}%`, width: `${100 * (high - low)}%` }} />
      <span class="point" style={{ left: `${100 * share}%` }} />
    </span>
  );
}

export function RateRow({ name, rate, tone }: { name: string; rate: Rate; tone: string }): VNode | null {
  if (rate.trials === 0) return null;
  const share = rate.successes / rate.trials;
  return (
    <div class={`rate ${tone}`}>
      <span>{name}</span>
      <Gauge share={share} interval={rate.interval ?? [share, share]} />
      <span>
        <b>{percent(share)}</b> <span class="muted">{`${rate.successes}/${rate.trials}`}</span>
      </span>
      <span class="spread muted">{intervalText(rate) + uncountedText(rate.unknown)}</span>
    </div>
  );
}

export function Notice({ children }: { children: ComponentChildren }): VNode {
  return (
    <p class="notice" role="status">
      {children}
    </p>
  );
}

export function Pending({ loaded }: { loaded: Loaded<unknown> }): VNode {
  return loaded.current && loaded.error ? <Notice>{loaded.error}</Notice> : <p class="loading muted">Loading…</p>;
}

export function Fact({ name, children }: { name: string; children: ComponentChildren }): VNode {
  return (
    <div class="fact">
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function Question({ text }: { text: string }): VNode {
  return (
    <h1 class={text.length > 200 ? "long" : ""}>
      <Text text={text} limit={400} />
    </h1>
  );
}
