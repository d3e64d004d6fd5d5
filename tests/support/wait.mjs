import { setTimeout as pause } from "node:timers/promises";

/** Only ends a wait that would never finish; no test depends on how long anything takes. */
const GIVE_UP_MS = 90_000;

/** Waits for what sends no event, such as a process ending: until `check` gives something truthy. */
export async function eventually(what, check) {
  const deadline = Date.now() + GIVE_UP_MS;
  let cause;
  while (Date.now() < deadline) {
    try {
      const found = await check();
      if (found) return found;
    } catch (error) {
      cause = error;
    }
    await pause(25);
  }
  throw new Error(`gave up waiting for ${what}`, { cause });
}

/** Rejects if `promise` never settles. `describe` says what was awaited and what was seen instead. */
export function bounded(promise, describe) {
  let timer;
  const limit = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`gave up waiting for ${describe()}`)), GIVE_UP_MS);
  });
  return Promise.race([promise, limit]).finally(() => clearTimeout(timer));
}
