export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** "a, b and c". */
export const listed = (items: Iterable<string>): string => new Intl.ListFormat("en-GB").format(items);

export const quoted = (names: string[]): string => listed(names.map((name) => `“${name}”`));
