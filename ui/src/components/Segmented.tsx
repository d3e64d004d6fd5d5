import { RadioGroup } from "radix-ui";

type Props<T extends string> = {
  label: string;
  value: T;
  options: Record<T, string>;
  onChange: (value: T) => void;
};

/** A choice among a few, all in view. */
export function Segmented<T extends string>({ label, value, options, onChange }: Props<T>) {
  return (
    <RadioGroup.Root
      className="segmented"
      orientation="horizontal"
      aria-label={label}
      value={value}
      onValueChange={(next) => onChange(next as T)}
    >
      {Object.entries<string>(options).map(([option, text]) => (
        <RadioGroup.Item key={option} value={option}>
          {text}
        </RadioGroup.Item>
      ))}
    </RadioGroup.Root>
  );
}
