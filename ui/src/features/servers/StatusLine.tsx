import { Circle, CircleCheck, CircleX, KeyRound, LoaderCircle, type LucideIcon } from "lucide-react";
import { useEffect, useState } from "react";
import type { ServerState, Status } from "../../api/generated";

const ICONS: Record<ServerState, LucideIcon> = {
  disabled: Circle,
  connecting: LoaderCircle,
  ready: CircleCheck,
  needs_sign_in: KeyRound,
  failed: CircleX,
};

export function StatusLine({ status: { state, text, since } }: { status: Status }) {
  const Icon = ICONS[state];
  return (
    <span className="status" data-state={state} title={text}>
      <Icon className={state === "connecting" ? "spin" : undefined} />
      <span className="one-line">
        {text}
        {since !== null && <Elapsed since={since} />}
      </span>
    </span>
  );
}

export function Elapsed({ since }: { since: number }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.floor((now - since) / 1000);
  return seconds > 0 ? ` · ${seconds} s` : null;
}
