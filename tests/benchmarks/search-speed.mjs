// Local search beside ripgrep, on generated notes of about 1 KB. Needs Linux, ripgrep and a release build:
//   PATCHBAY_BINARIES=$PWD/target/release node tests/benchmarks/search-speed.mjs [COUNT...]

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { patchbay } from "../support/home.mjs";
import { inHome, median, seeded } from "./support.mjs";

const RUNS = 9;
const COMMON = "the of and to a in is we for that it on with as was at by this about".split(" ");
const SYLLABLES = [..."bdfgklmnprstvz"].flatMap((consonant) => [..."aeiou"].map((vowel) => consonant + vowel));
const VOCABULARY = 50_000;

/** The word of this rank, commonest first. */
function word(rank) {
  const syllable = (place) => SYLLABLES[Math.floor(rank / SYLLABLES.length ** place) % SYLLABLES.length];
  return COMMON[rank] ?? `${syllable(0)}${syllable(1)}${rank > 2000 ? syllable(2) : ""}${["", "n", "ring"][rank % 3]}`;
}

/** Words follow Zipf's law, as those of real text do. */
function note(random) {
  const words = (count) => Array.from({ length: count }, () => word(Math.floor(VOCABULARY ** random()) - 1)).join(" ");
  return `---\ntags: [${word(100 + Math.floor(random() * 50))}]\n---\n# ${words(4)}\n\n${words(90)}.\n\n${words(90)}.\n`;
}

const QUERIES = {
  "rare word": [word(20_000)],
  "common word": [word(30)],
  question: ["what did we", word(300), "about the", word(1500), "in", word(40), "?"],
  "half-typed": [word(900), word(5000).slice(0, 3)],
};

function milliseconds(program, args, env) {
  const began = performance.now();
  const { status, stdout, stderr } = spawnSync(program, args, {
    env,
    maxBuffer: 1 << 28,
    stdio: ["ignore", "pipe", "pipe"],
  });
  assert.ok(status === 0 && stdout.length > 0, `${program} ${args.join(" ")}: ${stderr}`);
  return performance.now() - began;
}

function hubOf(home) {
  const commandOf = (pid) => spawnSync("cat", [`/proc/${pid}/cmdline`]).stdout.toString();
  const pid = readdirSync("/proc").find(
    (name) => /^\d+$/.test(name) && commandOf(name).includes(`hub\0run\0--data-dir\0${home.data}`),
  );
  return (file, key) => Number(new RegExp(`${key}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/${file}`, "utf8"))[1]);
}

async function measure(home, count) {
  const random = seeded(count);
  for (let at = 0; at < count; at++) home.write(`notes/${at % 200}/${at}.md`, note(random));
  execFileSync("sync");
  const folder = join(home.root, "notes");
  await home.ok(["settings", "memory_folders", folder]);
  const search = (query) => milliseconds(patchbay, ["search", query, "--json"], home.env);

  console.log(`\n${count} notes. First build: ${(search("the") / 1000).toFixed(1)} s`);
  const hub = hubOf(home);
  const rows = Object.entries(QUERIES).map(([name, parts]) => {
    // ripgrep gets the easier job: one word, and only the names of the files.
    const needle = parts.find((part) => !part.includes(" "));
    const runs = Array.from({ length: RUNS }, () => [
      search(parts.join(" ")),
      milliseconds("rg", ["-il", needle, folder]),
    ]);
    const [ours, theirs] = [0, 1].map((side) => median(runs.map((run) => run[side])));
    return {
      query: name,
      "patchbay, ms": +ours.toFixed(1),
      "ripgrep, ms": +theirs.toFixed(0),
      ratio: +(theirs / ours).toFixed(1),
    };
  });
  console.table(rows);

  const readBefore = hub("io", "rchar");
  home.write("notes/7/7.md", "Now about xylophones.");
  const changed = search("xylophones");
  const readKiB = (hub("io", "rchar") - readBefore) >> 10;
  assert.equal((await home.json(["search", "xylophones"])).hits.length, 1);
  const peakMiB = hub("status", "VmHWM") >> 10;
  console.log(`One changed note: found in ${changed.toFixed(0)} ms, after reading ${readKiB} KiB`);
  console.log(`The hub's resident memory: ${hub("status", "VmRSS") >> 10} MiB now, ${peakMiB} MiB at its peak`);
  await home.ok(["hub", "stop"]);
  console.log(`First search of a new hub: ${search("xylophones").toFixed(0)} ms`);

  assert.ok(readKiB < 500, "one changed note must not make the hub read the others");
  assert.ok(peakMiB < 100, "the hub must stay under 100 MiB");
  assert.ok(count < 100_000 || rows.every(({ ratio }) => ratio >= 20), "a query must be 20 times faster than ripgrep");
}

const counts = process.argv.slice(2).map(Number);
for (const count of counts.length > 0 ? counts : [10_000, 100_000]) await inHome((home) => measure(home, count));
