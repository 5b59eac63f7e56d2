import type { VNode } from "preact";
import { count } from "../../trajectory/words.js";
import type { RunView } from "../data/shapes.js";
import { Action } from "./action.js";
import { useView } from "./data.js";
import { Badge, Diff, Entries, Link, Pending } from "./parts.js";
import { branchName, clip } from "./words.js";

function Head({ run, name }: { run: RunView; name: string }): VNode {
  return (
    <div>
      <h2>
        <Link to={`runs/${run.id}`}>{name}</Link> <Badge kind={run.outcome} />
      </h2>
      <span class="muted">{count(run.length, "step")}, answered </span>
      <b>{clip(run.answer ?? "nothing", 120)}</b>
    </div>
  );
}

function Cell({ run, index }: { run: RunView; index: number }): VNode {
  const step = run.steps[index];
  if (!step) return <div class="muted">{index === run.length && `Ended: ${run.stop}`}</div>;
  return (
    <details>
      <summary>
        <b>{step.agent}</b> <span class="gist">{step.gist}</span>
      </summary>
      {step.log.length > 0 ? <Entries entries={step.log} limit={600} /> : <Action action={step.action} />}
      <Link to={`runs/${run.id}`} query={{ step: index }}>
        Open step {index}
      </Link>
    </details>
  );
}

/** The original beside a replay, from the step where they part. */
export function Compare({ replay, fork }: { replay: RunView; fork: NonNullable<RunView["fork"]> }): VNode {
  const loaded = useView<RunView>(`runs/${fork.parent}`);
  const original = loaded.value;
  if (!original) return <Pending loaded={loaded} />;
  const rows = Array.from(
    { length: Math.max(original.length, replay.length) - fork.step },
    (_, row) => fork.step + row,
  );
  return (
    <section class="card compare">
      <div class="pair head">
        <span />
        <Head run={original} name="Original" />
        <Head run={replay} name="Replay" />
      </div>
      {fork.step > 0 && <p class="shared muted">The same in both until step {fork.step}</p>}
      <div class="fork">
        <h3>{`Step ${fork.step}: ${branchName(fork)}`}</h3>
        {fork.diff.length > 0 ? (
          <Diff lines={fork.diff} />
        ) : (
          <p class="muted">No action was changed. All that follows was decided afresh.</p>
        )}
      </div>
      {rows.map((index) => (
        <div key={index} class="pair">
          <span class="muted">{index}</span>
          <Cell run={original} index={index} />
          <Cell run={replay} index={index} />
        </div>
      ))}
    </section>
  );
}
