// Agents' and files' text, made safe to show.

const UNSEEN = /(?![\n\t])[\p{Cc}\u200b\u2028-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;
const LABEL_CHARACTERS = 200;

/** Characters that could hide or reorder text are spelled out. */
export function revealed(text: string): string {
  return text.replace(UNSEEN, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
}

/** VS Code reads `$(name)` as an icon and `[text](command:name)` as a link. A word joiner parts both, unseen. */
export function plain(text: string): string {
  return revealed(text).replace(/([$\]])\(/g, "$1\u2060(");
}

export function oneLine(text: string): string {
  const line = text.trim().replace(/\s+/g, " ");
  return plain(line.length > LABEL_CHARACTERS ? `${line.slice(0, LABEL_CHARACTERS)}…` : line);
}

/** Only Jarvis's own headings start at the margin, so no text can pass for one. */
export function indented(text: string, format = "text"): string {
  const margin = format === "diff" ? "│ " : "  ";
  return text && margin + revealed(text.replace(/\n+$/, "")).replaceAll("\n", `\n${margin}`) + "\n";
}

export function joined(...parts: (string | null | undefined | false)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function dollars(amount: number): string {
  return amount > 0 && amount < 0.005 ? "<$0.01" : `$${amount.toFixed(2)}`;
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function moment(seconds: number): string {
  const date = new Date(seconds * 1000);
  const day = date.toDateString() === new Date().toDateString() ? {} : ({ month: "short", day: "numeric" } as const);
  return date.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" });
}
