import { Home } from "../support/home.mjs";

/** Runs `job` in a scratch home, and cleans up after it. */
export async function inHome(job) {
  let cleanup;
  const home = new Home({
    after(end) {
      cleanup = end;
    },
  });
  try {
    return await job(home);
  } finally {
    await cleanup();
  }
}

/** The same numbers from 0 to 1 for the same seed. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
