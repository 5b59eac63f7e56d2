import { z } from "zod";
import type { Json, JsonObject } from "../trajectory/json.js";
import { remembered } from "../trajectory/remembered.js";

/** How a reply that satisfies a zod schema is asked for. */
export interface ReplyFormat {
  /** Stands in the prompt, whatever the server can enforce. */
  instruction: string;
  /** The value is no object, so it is asked for as `{"value": …}`. */
  wrapped: boolean;
  /** The `json_schema` of a `response_format`. */
  constraint(): JsonObject;
}

const formats = new WeakMap<z.ZodType, ReplyFormat>();

export function formatOf(schema: z.ZodType): ReplyFormat {
  return remembered(formats, schema, () =>
    formatOfJsonSchema(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }) as JsonObject),
  );
}

export function formatOfJsonSchema(schema: JsonObject): ReplyFormat {
  const own = rewrite(schema, tidy);
  const wrapped = !describesObject(own, own.$defs);
  const root = wrapped ? wrap(own) : own;
  let constraint: JsonObject | undefined;
  return {
    instruction: `Reply with one JSON object, and nothing else, that satisfies this JSON schema:\n${JSON.stringify(root)}`,
    wrapped,
    constraint(): JsonObject {
      constraint ??= constrain(root);
      return constraint;
    },
  };
}

function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Applies `change` to a copy of every schema within a schema. A property's name is never taken for a keyword. */
function rewrite(schema: JsonObject, change: (node: JsonObject) => JsonObject): JsonObject {
  const visit = (value: Json): Json =>
    Array.isArray(value) ? value.map(visit) : isObject(value) ? rewrite(value, change) : value;
  const node = { ...schema };
  for (const [keyword, value] of Object.entries(node)) {
    if (["items", "prefixItems", "anyOf", "oneOf", "allOf", "additionalProperties"].includes(keyword)) {
      node[keyword] = visit(value);
    } else if ((keyword === "properties" || keyword === "$defs") && isObject(value)) {
      node[keyword] = Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, visit(inner)]));
    }
  }
  return change(node);
}

/** Removes what zod adds and no reader needs. */
function tidy({ $schema, ...node }: JsonObject): JsonObject {
  if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
  if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
  return node;
}

function describesObject(node: Json | undefined, definitions: Json | undefined, depth = 0): boolean {
  if (!isObject(node) || depth > 20) return false;
  if (typeof node.$ref === "string" && isObject(definitions)) {
    return describesObject(definitions[node.$ref.replace("#/$defs/", "")], definitions, depth + 1);
  }
  const members = node.anyOf ?? node.oneOf ?? node.allOf;
  if (!Array.isArray(members)) return node.type === "object";
  return members.every((member) => describesObject(member, definitions, depth + 1));
}

function wrap(schema: JsonObject): JsonObject {
  // A schema that refers to itself must not come to mean its wrapper.
  const self = { $ref: "#/$defs/value" };
  const { $defs, ...own } = rewrite(schema, (node) => (node.$ref === "#" ? { ...node, ...self } : node));
  const wrapper = (value: JsonObject): JsonObject => ({ type: "object", properties: { value }, required: ["value"] });
  if (!JSON.stringify(own).includes('"$ref"')) return wrapper(own);
  return { ...wrapper(self), $defs: { ...(isObject($defs) && $defs), value: own } };
}

/** Left to zod: llama.cpp cannot turn some of these into a grammar, and OpenAI rejects others. */
const UNENFORCED = ["pattern", "format", "maxLength", "propertyNames", "default", "contentEncoding"];

function constrain(root: JsonObject): JsonObject {
  let strict = root.type === "object";
  const schema = rewrite(root, ({ oneOf, ...node }) => {
    for (const keyword of UNENFORCED) delete node[keyword];
    if (oneOf) node.anyOf = oneOf;
    if (Number(node.maxItems) > 100) delete node.maxItems;
    if (node.type === "object") {
      node.additionalProperties ??= false;
      const required = Array.isArray(node.required) ? node.required : [];
      const names = Object.keys(isObject(node.properties) ? node.properties : {});
      strict &&= node.additionalProperties === false && names.every((name) => required.includes(name));
    }
    strict &&=
      ["type", "anyOf", "$ref"].some((key) => key in node) &&
      !["allOf", "prefixItems", "not"].some((key) => key in node);
    return node;
  });
  return { name: "reply", strict, schema };
}
