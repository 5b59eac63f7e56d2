import type { VNode } from "preact";
import type { Json } from "../../trajectory/json.js";
import type { ShownFinding, ShownFix } from "../data/shapes.js";
import { canOpen } from "./data.js";
import { link } from "./navigation.js";
import { Badge, Diff, RateRow, Text } from "./parts.js";
import { signed } from "./words.js";

const NAMES = { critic: "Fix by the critic", manual: "Edit by the user", resample: "The turn, retaken" };

/** The fix that settled a step's verdict. A slip may have two that helped, and its label gives the first. */
export function settlingFix(finding: ShownFinding | undefined, step: number): ShownFix | undefined {
  const { fixes = [], verdict } = finding?.steps[step] ?? {};
  return fixes.find((fix) => fix.verdict === verdict) ?? fixes.at(-1);
}

export function Effect({ fix }: { fix: ShownFix }): VNode {
  const { corrector, treated, control, effect, interval, replay, flags } = fix;
  return (
    <div class="effect">
      <RateRow name={corrector === "resample" ? "Retaken" : "With the fix"} rate={treated} tone="fixed" />
      <RateRow name="As it was" rate={control} tone="kept" />
      <p class="muted">
        {effect !== null && `Effect ${signed(effect)}`}
        {interval && interval[0] < interval[1] && `, 95% interval ${signed(interval[0])} to ${signed(interval[1])}`}
        {flags.length > 0 && ` · flagged: ${flags.join(", ")}`}
        {replay && canOpen(`runs/${replay}`) && (
          <>
            {" · "}
            <a href={link(`runs/${replay}`, { tab: "compare" })}>See a replay</a>
          </>
        )}
      </p>
    </div>
  );
}

export function FixCard({ fix, onEdit }: { fix: ShownFix; onEdit: ((action: Json) => void) | undefined }): VNode {
  const { edit } = fix;
  return (
    <div class="fix">
      <h3>
        {NAMES[fix.corrector]} <Badge kind={fix.verdict} />
        {edit && onEdit && (
          <button type="button" class="quiet" onClick={() => onEdit(edit.action)}>
            Open in the editor
          </button>
        )}
      </h3>
      <Text text={fix.reason} limit={400} />
      {edit && <Diff lines={edit.diff} />}
      <Effect fix={fix} />
    </div>
  );
}
