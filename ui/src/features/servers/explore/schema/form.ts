// Turns any JSON Schema into the plain kind that a form can draw. It only picks the controls: values
// are checked against the server's own schema. What has no fitting control is typed as JSON.

import { type Fields, fields, isFields, list, text } from "../json";

/** A larger form is no help, and references could make it endless. */
const MOST_FIELDS = 400;
const MOST_DEPTH = 24;

export type Choice = { value: unknown; label: string };

/** A JSON Schema with no references and no defaults. With no `type`, `choices` or `anyOf`, it takes any JSON. */
export type Field = {
  title: string;
  description: string;
  type?: "object" | "array" | "string" | "number" | "integer";
  properties?: Record<string, Field>;
  required?: string[];
  items?: Field;
  anyOf?: Field[];
  enum?: unknown[];
  choices?: Choice[];
  /** The value is a list of `choices`. */
  takesMany?: boolean;
  /** The schema's default, under a name that the form library does not fill in. */
  fallback?: unknown;
};

type Walk = { root: unknown; usesTitles: boolean; fieldsLeft: number };

/** Undefined for a schema that no form fits. */
export function formOf(schema: unknown, { usesTitles = false } = {}): Field | undefined {
  try {
    const walk = { root: schema, usesTitles, fieldsLeft: MOST_FIELDS };
    const { schema: root, seen } = flattened(schema, walk, []);
    const hasNamedArguments =
      isFields(root.properties) || !["properties", "anyOf", "oneOf", "$ref"].some((key) => key in root);
    return isFields(schema) && hasNamedArguments
      ? { title: "", description: "", ...objectOf(root, walk, seen) }
      : undefined;
  } catch {
    return undefined;
  }
}

function follow(reference: string, root: unknown): unknown {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  const steps = decodeURIComponent(reference).split("/").slice(1);
  return steps.reduce((at, step) => Object(at)[step.replaceAll("~1", "/").replaceAll("~0", "~")], root);
}

function merged(base: Fields, over: Fields): Fields {
  const both = { ...base, ...over, required: [...list(base.required), ...list(over.required)] };
  return base.properties ? { ...both, properties: { ...fields(base.properties), ...fields(over.properties) } } : both;
}

const alternativesOf = (schema: Fields) =>
  list(schema.anyOf ?? schema.oneOf).filter((it) => fields(it).type !== "null");

/** Folds in `$ref`, `allOf`, and a union whose only other member is null. `seen` holds the enclosing schemas. */
function flattened(value: unknown, walk: Walk, seen: unknown[]): { schema: Fields; seen: unknown[] } {
  if (walk.fieldsLeft-- < 0) throw new RangeError("too many fields");
  const { allOf, ...schema } = fields(value);
  if (seen.includes(value) || seen.length > MOST_DEPTH) return { schema: {}, seen };
  const parts = [...list(allOf)];
  const target = follow(text(schema.$ref), walk.root);
  if (target !== undefined) {
    parts.push(target);
    delete schema.$ref;
  }
  if (alternativesOf(schema).length === 1) {
    parts.push(...alternativesOf(schema));
    delete schema.anyOf;
    delete schema.oneOf;
  }
  const inner = parts.map((part) => flattened(part, walk, [...seen, value]));
  return {
    schema: [...inner.map((it) => it.schema), schema].reduce(merged),
    seen: [...new Set([...seen, value, ...inner.flatMap((it) => it.seen)])],
  };
}

function objectOf(schema: Fields, walk: Walk, seen: unknown[]): Partial<Field> {
  const properties = Object.entries(fields(schema.properties)).map(([name, it]) => [
    name,
    fieldOf(it, name, walk, seen),
  ]);
  return { type: "object", properties: Object.fromEntries(properties), required: list(schema.required).map(text) };
}

function choicesOf(schema: Fields, type: unknown): Choice[] | undefined {
  const choice = (value: unknown, label?: unknown) => ({
    value,
    label: text(label) || text(value) || JSON.stringify(value),
  });
  const alternatives = alternativesOf(schema).map(fields);
  if ("const" in schema) return [choice(schema.const)];
  if (list(schema.enum).length > 0) return list(schema.enum).map((it, at) => choice(it, list(schema.enumNames)[at]));
  if (alternatives.length > 0 && alternatives.every((it) => "const" in it)) {
    return alternatives.map((it) => choice(it.const, it.title));
  }
  // A check box could not tell false from not set.
  return type === "boolean" ? [choice(true), choice(false)] : undefined;
}

/** Objects in a union are mostly told apart by a constant, such as `kind: "circle"`. */
function alternativeName(schema: Fields, type: unknown): string {
  const constant = Object.values(fields(schema.properties))
    .map((it) => text(fields(it).const))
    .find(Boolean);
  return text(schema.title) || constant || text(type) || "choice";
}

/** With no name it is one of a union's alternatives. */
function fieldOf(value: unknown, name: string | undefined, walk: Walk, enclosing: unknown[]): Field {
  const { schema, seen } = flattened(value, walk, enclosing);
  const types = [schema.type ?? (schema.properties && "object")].flat().filter((type) => type !== "null");
  const type = types.length === 1 ? types[0] : undefined;
  const title = name === undefined ? alternativeName(schema, type) : (walk.usesTitles && text(schema.title)) || name;
  const field = { title, description: text(schema.description), fallback: schema.default ?? undefined };

  const choices = choicesOf(schema, type);
  if (choices) return { ...field, choices, enum: choices.map(({ value }) => value) };
  // The form library would take the last for the object's prototype.
  const names = Object.keys(fields(schema.properties));
  if (type === "object" && names.length > 0 && !names.includes("__proto__"))
    return { ...field, ...objectOf(schema, walk, seen) };
  if (type === "string" || type === "number" || type === "integer") return { ...field, type };
  if (type === "array" && isFields(schema.items) && !schema.prefixItems) {
    const items = fieldOf(schema.items, title, walk, seen);
    const isSet = items.choices?.every(({ value }) => typeof value === "string");
    return isSet ? { ...field, choices: items.choices, takesMany: true } : { ...field, type, items };
  }
  const anyOf = alternativesOf(schema).map((it) => fieldOf(it, undefined, walk, seen));
  return anyOf.length > 1 && anyOf.every((it) => it.type || it.enum) ? { ...field, anyOf } : field;
}
