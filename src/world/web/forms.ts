import { remembered } from "../../trajectory/remembered.js";
import { type DomNode, elementsOf } from "../documents/dom.js";

const NOT_TYPED_IN = new Set(["hidden", "checkbox", "radio", "submit", "button", "image", "reset", "file", "password"]);
const MAX_OPTIONS_SHOWN = 50;

export interface Field {
  name: string;
  label: string;
  /** Relative to the page. Empty for the page itself. */
  action: string;
  method: "get" | "post";
  /** What the form sends if nothing is changed. */
  defaults: Record<string, string>;
}

export const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

function typeOf(element: DomNode): string {
  const type = element.getAttribute("type")?.toLowerCase();
  return type ?? (element.nodeName === "BUTTON" ? "submit" : "text");
}

const optionsOf = (select: DomNode): DomNode[] => elementsOf(select).filter(({ nodeName }) => nodeName === "OPTION");
const optionValue = (option: DomNode): string => option.getAttribute("value") ?? oneLine(option.textContent);

function defaultOf(element: DomNode): string | undefined {
  if (element.nodeName === "TEXTAREA") return element.textContent;
  if (element.nodeName === "SELECT") {
    const options = optionsOf(element);
    const chosen = options.find((option) => option.hasAttribute("selected")) ?? options[0];
    return chosen && optionValue(chosen);
  }
  const type = typeOf(element);
  const value = element.getAttribute("value");
  if (type === "checkbox" || type === "radio") return element.hasAttribute("checked") ? (value ?? "on") : undefined;
  return ["button", "image", "reset", "file"].includes(type) ? undefined : (value ?? "");
}

/** A menu is filled in like a text field, so its label lists what can be typed. */
function choicesOf(select: DomNode): string {
  const choices = optionsOf(select).map((option) => {
    const [value, text] = [optionValue(option), oneLine(option.textContent)];
    return value === text ? value : `${value} = ${text}`;
  });
  const more = choices.length > MAX_OPTIONS_SHOWN ? ", …" : "";
  return ` (one of: ${choices.slice(0, MAX_OPTIONS_SHOWN).join(", ")}${more})`;
}

function formAround(element: DomNode): DomNode | undefined {
  const parent = element.parentNode ?? undefined;
  return parent?.nodeName === "FORM" ? parent : parent && formAround(parent);
}

/** The fields that can be typed in, by element. */
export function fieldsOf(elements: readonly DomNode[]): Map<DomNode, Field> {
  const named = (name: string, key: string): Map<string | null, DomNode> =>
    new Map(elements.filter((e) => e.nodeName === name && e.hasAttribute(key)).map((e) => [e.getAttribute(key), e]));
  const [labels, forms] = [named("LABEL", "for"), named("FORM", "id")];
  const defaultsByForm = new Map<DomNode, Record<string, string>>();
  const pressed = new Set<DomNode>();
  const fields = new Map<DomNode, Field>();
  let lastForm: DomNode | undefined;

  for (const element of elements) {
    if (element.nodeName === "FORM") lastForm = element;
    if (!["INPUT", "TEXTAREA", "SELECT", "BUTTON"].includes(element.nodeName)) continue;
    // A form opened between the rows of a table is parsed as empty, and owns the fields that follow.
    const form =
      forms.get(element.getAttribute("form")) ?? formAround(element) ?? (lastForm?.firstChild ? undefined : lastForm);
    if (!form || element.hasAttribute("disabled")) continue;
    // Pressing Enter submits with the form's first button alone.
    if (typeOf(element) === "submit") {
      if (pressed.has(form)) continue;
      pressed.add(form);
    }
    const name = element.getAttribute("name");
    if (!name) continue;
    const defaults = remembered(defaultsByForm, form, () => ({}));
    const value = defaultOf(element);
    if (value !== undefined) defaults[name] = value;
    if (NOT_TYPED_IN.has(typeOf(element))) continue;

    const label =
      labels.get(element.getAttribute("id"))?.textContent ||
      element.getAttribute("aria-label") ||
      element.getAttribute("placeholder") ||
      name;
    fields.set(element, {
      name,
      label: oneLine(label) + (element.nodeName === "SELECT" ? choicesOf(element) : ""),
      action: form.getAttribute("action") ?? "",
      method: form.getAttribute("method")?.toLowerCase() === "post" ? "post" : "get",
      defaults,
    });
  }
  return fields;
}
