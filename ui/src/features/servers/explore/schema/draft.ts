// Arguments as they are being typed. What is sent is what the user sees, and nothing more.

import { type Fields, fields, isFields, isRounded, list } from "../json";
import type { Field } from "./form";
import { type Problem, problemsIn } from "./problems";

export type Draft = { values: Fields } | { json: string };

/** An optional argument starts empty, and the server applies its own default. */
export function firstDraft(form: Field | undefined, { fillsAllDefaults = false } = {}): Draft {
  if (!form) return { json: "{}" };
  const filled = Object.entries(form.properties ?? {}).filter(
    ([name, field]) => (fillsAllDefaults || form.required?.includes(name)) && shows(field, field.fallback),
  );
  return { values: Object.fromEntries(filled.map(([name, field]) => [name, field.fallback])) };
}

export function jsonOf(draft: Draft, form: Field | undefined): string {
  if ("json" in draft) return draft.json.trim() || "{}";
  // A rounded id would look right, and name something else.
  const exactOrNull = (_: string, value: unknown) => (isRounded(value) ? null : value);
  return JSON.stringify(form ? tidied(draft.values, form, true) : draft.values, exactOrNull, 2);
}

/** The form's values for some JSON, if the form can show all of it. */
export function valuesOf(json: string, form: Field): Fields | undefined {
  try {
    const values = JSON.parse(json);
    return shows(form, values) && inexactNumbers(values).length === 0 ? values : undefined;
  } catch {
    return undefined;
  }
}

/** `json` is missing if there is nothing that could be sent, whatever the schema says. */
export function readDraft(
  draft: Draft,
  form: Field | undefined,
  schema: unknown,
): { json?: string; problems: Problem[] } {
  const mistyped = mistypedIn(draft);
  if (mistyped.length > 0) return { problems: mistyped };
  const json = jsonOf(draft, form);
  try {
    const value = JSON.parse(json);
    if (isFields(value)) return { json, problems: problemsIn(value, schema) };
    return { problems: [{ path: [], message: 'Give a JSON object, such as {"name": "value"}.' }] };
  } catch (error) {
    return { problems: [{ path: [], message: `${(error as Error).message}.` }] };
  }
}

/** What has no JSON that says the same. */
export const mistypedIn = (draft: Draft): Problem[] => ("values" in draft ? inexactNumbers(draft.values) : []);

function inexactNumbers(value: unknown, path: string[] = []): Problem[] {
  if (typeof value === "number" && !Number.isFinite(value)) return [{ path, message: "This is not a number." }];
  if (isRounded(value)) return [{ path, message: "The form would round this number. Type it under JSON." }];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => inexactNumbers(inner, [...path, key]));
}

const fieldFor = ({ properties = {} }: Field, name: string) =>
  Object.hasOwn(properties, name) ? properties[name] : undefined;

/** Whether the field's control can show the value. */
function shows(field: Field | undefined, value: unknown): boolean {
  if (!field || value === undefined) return false;
  const isChoice = (it: unknown) => field.choices?.some((choice) => choice.value === it) ?? false;
  if (field.choices) return field.takesMany ? Array.isArray(value) && value.every(isChoice) : isChoice(value);
  if (field.anyOf) return field.anyOf.some((alternative) => shows(alternative, value));
  switch (field.type) {
    case "object":
      return (
        isFields(value) &&
        Object.entries(value).every(([name, inner]) => inner === undefined || shows(fieldFor(field, name), inner))
      );
    case "array":
      return Array.isArray(value) && value.every((item) => (item ?? null) === null || shows(field.items, item));
    case "string":
      return typeof value === "string" && value !== "";
    default:
      return !field.type || typeof value === "number";
  }
}

/** An empty list or group is left out if it is optional, and sent empty if it is required. */
function tidied(value: unknown, field: Field | undefined, isRequired: boolean): unknown {
  if (field?.anyOf)
    return tidied(
      value,
      field.anyOf.find((alternative) => shows(alternative, value)),
      isRequired,
    );
  if (field?.type === "array" || field?.takesMany) {
    const items = list(value).map((item) => tidied(item, field.items, true));
    return items.length > 0 || isRequired ? items : undefined;
  }
  if (field?.type !== "object") return value;
  const given = new Map(Object.entries(fields(value)));
  const members = Object.entries(field.properties ?? {}).map(([name, inner]) => ({
    name,
    inner,
    value: tidied(given.get(name), inner, false),
  }));
  if (!isRequired && members.every(({ value }) => value === undefined)) return undefined;
  return Object.fromEntries(
    members.map(({ name, inner, value }) => [
      name,
      value === undefined && field.required?.includes(name) ? tidied(undefined, inner, true) : value,
    ]),
  );
}
