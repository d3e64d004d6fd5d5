import { Check, Copy, type LucideIcon } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { report } from "./Toasts";

type Props = ComponentProps<"button"> & { variant?: "primary" | "plain" | "quiet"; icon?: LucideIcon };

export function Button({ variant = "plain", icon: Icon, children, ...props }: Props) {
  return (
    <button type="button" className={`button ${variant}`} {...props}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

/** A button with no words. Its label is its accessible name and its tooltip. */
export function IconButton({ label, variant = "quiet", ...props }: Props & { icon: LucideIcon; label: string }) {
  return <Button className={`button square ${variant}`} aria-label={label} title={label} {...props} />;
}

/** A text that is costly to make is given as a function. */
type Copyable = string | (() => string);

export function CopyButton({ text, label = "Copy", ...props }: Props & { text: Copyable; label?: string }) {
  const [copied, setCopied] = useState<Copyable>();
  const copy = () => navigator.clipboard.writeText(typeof text === "string" ? text : text());
  return (
    <Button
      icon={copied === text ? Check : Copy}
      onClick={() => copy().then(() => setCopied(() => text), report)}
      onBlur={() => setCopied(undefined)}
      {...props}
    >
      {copied === text ? "Copied" : label}
    </Button>
  );
}
