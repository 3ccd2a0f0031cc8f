// How a value is typed into a text field.
import { t } from "../i18n";
import { typedNumber } from "../ui/typed";
import type { Shape } from "./schema";

interface Notation {
  kind: "text" | "number" | "list" | "json";
  show: (value: unknown) => string;
  /** Throws what is wrong with the text. */
  read: (text: string) => unknown;
}

const isNumeric = (type?: string) => type === "number" || type === "integer";

function numberOf(text: string): number {
  const number = typedNumber(text);
  if (number === undefined) throw new Error(t().notANumber(text));
  return number;
}

/** A length of time, such as `1h30m`, goes as text to the daemon, which knows the setting's unit. */
const amountOf = (text: string) => (/^\s*\d[\d.,]*\s*[dhmsдчмс]/i.test(text) ? text : numberOf(text));

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(t().notJson);
  }
}

export function notationOf({ type, items }: Shape, value: unknown): Notation {
  if (type === "string") return { kind: "text", show: String, read: (text) => text };
  if (isNumeric(type)) return { kind: "number", show: String, read: amountOf };
  const hasCommas = Array.isArray(value) && value.some((item) => String(item).includes(","));
  if (type === "array" && !hasCommas && (items?.type === "string" || isNumeric(items?.type))) {
    const parts = (text: string) => text.split(",").flatMap((part) => part.trim() || []);
    return {
      kind: "list",
      show: (list) => (list as unknown[]).join(", "),
      read: (text) => (isNumeric(items?.type) ? parts(text).map(numberOf) : parts(text)),
    };
  }
  return { kind: "json", show: (any) => JSON.stringify(any, null, 2), read: jsonOf };
}
