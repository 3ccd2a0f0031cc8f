// Characters that draw nothing, or reorder their neighbours, can make one command look like another.
import type { ComponentChildren } from "preact";

const IN_CODE = /((?![\n\t ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
// Emoji and many scripts need joiners and selectors, so prose keeps those.
const IN_PROSE = /((?![\n\r\t])[\p{Cc}\u200b\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}])/u;

export const reveal = (text: string) => marking(text, IN_PROSE);
export const revealAll = (text: string) => marking(text, IN_CODE);

function marking(text: string, hidden: RegExp): ComponentChildren {
  if (!hidden.test(text)) return text;
  return text.split(hidden).map((part, index) => (index % 2 ? <mark>{codePoint(part)}</mark> : part));
}

const codePoint = (character: string) => `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;
