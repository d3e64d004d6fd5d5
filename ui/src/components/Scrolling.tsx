import type { ComponentProps } from "react";

/** For text that may overflow. WebKit lets the keyboard scroll only what can take the focus. */
export function Scrolling(props: ComponentProps<"div">) {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: as above.
  return <div tabIndex={0} data-scrolls {...props} />;
}
