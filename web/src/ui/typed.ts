// Numbers as people type them.

/** Reads `70`, `$70`, `2,5` and `20%`. A thousands separator must not pass for a decimal comma. */
export function typedNumber(text: string): number | undefined {
  const bare = text.trim().replace(/^\$\s*|\s*(\$|usd|%)$/gi, "");
  const digits = /^[1-9]\d{0,2}([, \u00a0]\d{3})+\.\d+$/.test(bare) ? bare.replace(/[, \u00a0]/g, "") : bare;
  if (!/^-?(\d+([.,]\d*)?|[.,]\d+)(e-?\d+)?$/i.test(digits) || /[1-9]\d*,\d{3}$/.test(digits)) return undefined;
  const number = Number(digits.replace(",", "."));
  return Number.isFinite(number) ? number : undefined;
}
