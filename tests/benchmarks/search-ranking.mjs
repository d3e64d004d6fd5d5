// How often the note that answers a question is in the top ten, beside stemmed BM25 with any-word matching.
//   node tests/benchmarks/search-ranking.mjs [SET.json]
// A set is { notes: [text], questions: [{ text, answers: [index of a note] }] }. Without one, a set is generated.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { stemmer } from "stemmer";
import { inHome, seeded } from "./support.mjs";

const PEOPLE = "Ada Bruno Chen Dara Emil Farah".split(" ");
const THINGS = "kayak, violin, garden shed, budget, telescope, novel, mural, bicycle, tent, quilt, server, piano".split(
  ", ",
);
const PLACES = "the harbour, Lisbon, the office, the market, school, the lake, the library, Oslo".split(", ");
const COMPANY = "her sister, his neighbour, the children, a colleague, some friends".split(", ");
const VERBS =
  "buy bought, paint painted, sell sold, repair repaired, find found, borrow borrowed, discuss discussed, photograph photographed, make made, order ordered"
    .split(", ")
    .map((forms) => forms.split(" "));
const CHATTER = [
  "What did you think of it?",
  "When do we meet again?",
  "It was a long week and everyone is tired.",
  "How did that go?",
  "The weather was fine for once.",
  "That is what friends are for.",
];

/** Notes of one to three sentences. A question gives part of a fact, and may name a detail that its note lacks. */
function generate() {
  const random = seeded(7);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const facts = Array.from({ length: 1500 }, () => ({
    who: pick(PEOPLE),
    verb: pick(VERBS),
    thing: pick(THINGS),
    place: pick(PLACES),
  }));
  const notes = facts.map(({ who, verb, thing, place }) => {
    const fact = `${who} ${verb[1]} a ${thing} at ${place}${random() < 0.5 ? ` with ${pick(COMPANY)}` : ""}.`;
    return [fact, pick(CHATTER), pick(CHATTER)].slice(0, 1 + Math.floor(random() * 3)).join(" ");
  });
  const forms = [
    [({ who, verb, thing }) => `When did ${who} ${verb[0]} the ${thing}?`, ["who", "verb", "thing"]],
    [({ who, verb, place }) => `What did ${who} ${verb[0]} at ${place} last spring?`, ["who", "verb", "place"]],
    [({ verb, thing, place }) => `Who ${verb[1]} ${thing}s at ${place}`, ["verb", "thing", "place"]],
    [({ who, thing, place }) => `Was ${who} at ${place} with a ${thing}?`, ["who", "thing", "place"]],
  ];
  const questions = facts.slice(0, 400).map((fact) => {
    const [ask, given] = pick(forms);
    return {
      text: ask(fact),
      answers: facts.flatMap((other, at) => (given.every((key) => other[key] === fact[key]) ? [at] : [])),
    };
  });
  return { notes, questions };
}

/** Okapi BM25 with k1 = 1.2 and b = 0.75, over Porter stems. */
function baseline(notes) {
  const stems = (text) => (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).map(stemmer);
  const documents = notes.map(stems);
  const average = documents.flat().length / documents.length;
  return (question) => {
    const scores = documents.map(() => 0);
    for (const stem of new Set(stems(question))) {
      const counts = documents.map((document) => document.filter((other) => other === stem).length);
      const rarity = Math.log((documents.length + 1) / (counts.filter(Boolean).length + 0.5));
      for (const [at, count] of counts.entries()) {
        scores[at] += (rarity * count * 2.2) / (count + 1.2 * (0.25 + (0.75 * documents[at].length) / average));
      }
    }
    return [...scores.keys()].sort((a, b) => scores[b] - scores[a]).slice(0, 10);
  };
}

const { notes, questions } = process.argv[2] ? JSON.parse(readFileSync(process.argv[2], "utf8")) : generate();
await inHome(async (home) => {
  for (const [at, note] of notes.entries()) home.write(`.jan/memory/n${at}.md`, note);
  const rankers = {
    patchbay: async (text) =>
      (await home.json(["search", "--limit", "10", text])).hits.map(({ id }) => Number(basename(id, ".md").slice(1))),
    BM25: baseline(notes),
  };
  const table = {};
  for (const [name, rank] of Object.entries(rankers)) {
    const places = [];
    for (const { text, answers } of questions) places.push((await rank(text)).findIndex((at) => answers.includes(at)));
    const within = (top) =>
      +((100 * places.filter((place) => place >= 0 && place < top).length) / places.length).toFixed(1);
    table[name] = { "first, %": within(1), "in the top ten, %": within(10) };
  }
  console.log(`${notes.length} notes, ${questions.length} questions`);
  console.table(table);
  assert.ok(table.patchbay["in the top ten, %"] >= table.BM25["in the top ten, %"], "ranking must be as good as BM25");
});
