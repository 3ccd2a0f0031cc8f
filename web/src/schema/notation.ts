// How a value is typed into a text field.
import { t } from "../i18n";
import type { Shape } from "./schema";

export interface Notation {
  kind: "text" | "number" | "list" | "json";
  show: (value: unknown) => string;
  /** Throws what is wrong with the text. */
  read: (text: string) => unknown;
}

const isNumeric = (type?: string) => type === "number" || type === "integer";

function numberOf(text: string): number {
  const number = Number(text.replace(",", "."));
  // A thousands separator must not pass for a decimal comma.
  if (!text.trim() || !Number.isFinite(number) || /,\d{3}/.test(text)) throw new Error(t().notANumber(text));
  return number;
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(t().notJson((error as Error).message));
  }
}

export function notationOf({ type, items }: Shape, value: unknown): Notation {
  if (type === "string") return { kind: "text", show: String, read: (text) => text };
  if (isNumeric(type)) return { kind: "number", show: String, read: numberOf };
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
