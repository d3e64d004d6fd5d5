import { seeded } from "../../benchmarks/support.mjs";

/** `npm test` runs the quick size, and `npm run faults` the full one. */
export const size = (quick, full) => (process.env.FAULTS === "full" ? full : quick);

/** Gives whole numbers from 0 to below its argument: the same ones for the same `FAULTS_SEED`. */
export function dice() {
  const next = seeded(Number(process.env.FAULTS_SEED ?? 1));
  // The first numbers of a small seed are all near 0.
  for (const _ of [1, 2, 3]) next();
  return (bound) => Math.floor(next() * bound);
}

export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
export const MIB = 1 << 20;
