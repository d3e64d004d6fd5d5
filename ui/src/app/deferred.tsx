// The window starts with only the code that lists the servers. The rest follows as soon as they are drawn.
// React's `lazy` would not do for it: on first use it shows nothing for 300 ms, even if the code is
// there, and keys typed meanwhile would go astray.

import { type ComponentType, createContext, use, useEffect, useState } from "react";

type Code = typeof import("./rest");

export const DeferredCode = createContext<Code | undefined>(undefined);

/** A component of `rest.ts`. It shows nothing until that has loaded. */
export function deferred<P extends object>(pick: (code: Code) => ComponentType<P>): ComponentType<P> {
  // biome-ignore lint/correctness/noComponentHookFactories: like `lazy`, this is called at a module's top level.
  return function Deferred(props: P) {
    const code = use(DeferredCode);
    const Loaded = code && pick(code);
    return Loaded && <Loaded {...props} />;
  };
}

/** Loads the rest after the caller's first frame. */
export function useDeferredCode(): Code | undefined {
  const [code, setCode] = useState<Code>();
  useEffect(() => {
    // A frame's callbacks run before it is painted, and a timer after.
    requestAnimationFrame(() => setTimeout(() => import("./rest").then(setCode)));
  }, []);
  return code;
}
