// Checking values against a schema. This validator interprets it; one that compiles would need `eval`.

import { type OutputUnit, type Schema, Validator } from "@cfworker/json-schema";
import { fields, text } from "../json";

const MOST_ERRORS = 200;
/** These only say that something inside them failed. */
const WRAPPERS = /^(\$ref|\$recursiveRef|allOf|if|.*[pP]roperties|.*[iI]tems)$/;
const COUNTS = /^(min|max|unique)/;

export type Problem = { path: string[]; message: string };

/** A schema that is broken finds nothing: the server has the last word anyway. */
export function errorsIn(value: unknown, schema: unknown): OutputUnit[] {
  const draft = /draft-0?([47])/.exec(text(fields(schema).$schema))?.[1] as "4" | "7" | undefined;
  try {
    // The validator writes into the schema.
    return new Validator(structuredClone(schema) as Schema, draft ?? "2020-12", false).validate(value).errors;
  } catch {
    return [];
  }
}

/** For each place that is wrong, the error that says most about it. */
export function problemsIn(value: unknown, schema: unknown): Problem[] {
  const all = ofMeantAlternatives(errorsIn(value, schema).slice(0, MOST_ERRORS)).map(worded);
  const isWithin = (inner: Problem, outer: Problem) => outer.path.every((step, at) => inner.path[at] === step);
  const telling = all.filter((it) => !all.some((other) => other.vagueness < it.vagueness && isWithin(other, it)));
  return telling.filter((it, at) => at === telling.findIndex((first) => isWithin(first, it) && isWithin(it, first)));
}

/** An alternative of a union whose constant differs is not the one that the user meant. */
function ofMeantAlternatives(errors: OutputUnit[]): OutputUnit[] {
  const others = errors.flatMap(
    ({ keywordLocation }) => /^(.*\/(?:any|one)Of\/\d+\/).*const$/.exec(keywordLocation)?.[1] ?? [],
  );
  return errors.filter(({ keywordLocation }) => !others.some((other) => keywordLocation.startsWith(other)));
}

function worded({ keyword, error, instanceLocation }: OutputUnit): Problem & { vagueness: number } {
  const steps = instanceLocation.split("/").slice(1);
  const path = steps.map((step) => decodeURI(step).replaceAll("~1", "/").replaceAll("~0", "~"));
  const quoted = error.slice(error.indexOf('"') + 1, error.lastIndexOf('"'));
  if (keyword === "required") return { path: [...path, quoted], message: "This is required.", vagueness: 0 };
  if (keyword === "false") return { path, message: "The schema does not allow this.", vagueness: 2 };
  if (keyword === "type") {
    const expected = error.slice(error.indexOf("Expected")).replaceAll('"', "").replaceAll(", ", " or ");
    return { path, message: expected, vagueness: 1 };
  }
  if (/^(any|one)Of$/.test(keyword))
    return { path, message: "This does not fit one of the alternatives.", vagueness: 3 };
  const isWrapper = WRAPPERS.test(keyword) && !COUNTS.test(keyword);
  return { path, message: error.replace(/^Instance/, "This").slice(0, 300), vagueness: isWrapper ? 3 : 0 };
}
