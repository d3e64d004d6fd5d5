import { Ellipsis, type LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { IconButton } from "./Button";

export type MenuItem = { label: string; icon: LucideIcon; isDestructive?: boolean; run: () => void };

/** The "…" button, for actions that are rarely needed. */
export function MoreMenu({ items, label = "More actions" }: { items: MenuItem[]; label?: string }) {
  return (
    // A modal menu adds a style element, which the content security policy forbids.
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <IconButton icon={Ellipsis} variant="plain" label={label} />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu" align="end" sideOffset={4}>
          {items.map(({ label, icon: Icon, isDestructive, run }) => (
            <DropdownMenu.Item key={label} className={isDestructive ? "danger" : undefined} onSelect={run}>
              <Icon /> <span className="one-line">{label}</span>
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
