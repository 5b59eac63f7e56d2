import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Json } from "../../trajectory/json.js";
import { Text } from "./parts.js";

type Leaf = string | number | boolean | null;
type Path = readonly string[];

const isLeaf = (value: Json): value is Leaf => typeof value !== "object" || value === null;

interface TreeProps {
  value: Json;
  path?: Path;
  leaf(value: Leaf, path: Path): ComponentChildren;
}

function Tree({ value, path = [], leaf }: TreeProps): VNode {
  if (isLeaf(value)) return <>{leaf(value, path)}</>;
  const fields = Object.entries(value);
  if (fields.length === 0) return <span class="muted">none</span>;
  return (
    <dl class="fields">
      {fields.map(([name, field]) => (
        <div key={name} class={isLeaf(field) || Object.keys(field).length === 0 ? "leaf" : "group"}>
          <dt>{name}</dt>
          <dd>
            <Tree value={field} path={[...path, name]} leaf={leaf} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Action({ action }: { action: Json }): VNode {
  return (
    <div class="action code">
      <Tree
        value={action}
        leaf={(value) => (value === null ? <span class="muted">none</span> : <Text text={String(value)} />)}
      />
    </div>
  );
}

function withLeaf(value: Json, [name, ...rest]: Path, leaf: Leaf): Json {
  if (name === undefined || isLeaf(value)) return leaf;
  const changed = (field: Json, key: string | number): Json =>
    String(key) === name ? withLeaf(field, rest, leaf) : field;
  if (Array.isArray(value)) return value.map(changed);
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, changed(field, key)]));
}

/** A box of the value's own type, so that nothing typed into it is read as syntax. */
function Box({ name, value, onValue }: { name: string; value: Leaf; onValue(value: Leaf): void }): VNode {
  // A number that is half typed is null, and must keep its box.
  const [type, setType] = useState(typeof value);
  const [first] = useState(value);
  if (type === "string") {
    const onInput = ({ currentTarget }: { currentTarget: HTMLTextAreaElement }): void => onValue(currentTarget.value);
    return <textarea aria-label={name} spellcheck={false} value={String(value)} onInput={onInput} />;
  }
  if (type === "number") {
    const onInput = ({ currentTarget: box }: { currentTarget: HTMLInputElement }): void =>
      onValue(box.value === "" ? null : box.valueAsNumber);
    return <input aria-label={name} type="number" step="any" defaultValue={String(first ?? "")} onInput={onInput} />;
  }
  if (type === "boolean") {
    return <input aria-label={name} type="checkbox" checked={value === true} onChange={() => onValue(!value)} />;
  }
  const giveText = (): void => {
    setType("string");
    onValue("");
  };
  return (
    <span class="facts">
      <span class="muted">none</span>
      <button type="button" class="quiet" onClick={giveText}>
        Give text
      </button>
      <button type="button" class="quiet" onClick={() => setType("number")}>
        Give a number
      </button>
    </span>
  );
}

/** It needs a new key when its action is replaced, not just edited. */
export function ActionForm({ action, onAction }: { action: Json; onAction(action: Json): void }): VNode {
  const box = (value: Leaf, path: Path): VNode => (
    <Box
      name={path.join(" ") || "The action"}
      value={value}
      onValue={(leaf) => onAction(withLeaf(action, path, leaf))}
    />
  );
  return (
    <div class="action code">
      <Tree value={action} leaf={box} />
    </div>
  );
}
