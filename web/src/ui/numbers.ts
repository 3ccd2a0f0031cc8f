import { language, t } from "../i18n";

const format = (value: number, options?: Intl.NumberFormatOptions) => value.toLocaleString(language.value, options);

export const whole = (value: number) => format(value, { maximumFractionDigits: 0 });
export const compact = (value: number) => format(value, { notation: "compact", maximumSignificantDigits: 3 });
export const percent = (value: number) => `${format(value, { maximumFractionDigits: value < 10 ? 1 : 0 })}%`;

export function dollars(value: number): string {
  if (value > 0 && value < 0.005) return `<${dollars(0.01)}`;
  return format(value, {
    style: "currency",
    currency: "USD",
    currencyDisplay: "narrowSymbol",
  });
}

/** A cost that nobody knows is never $0, and one that leaves some requests out ends in a plus. */
export const cost = (value: number | null, partial = false) =>
  value === null ? t().unpriced : `${dollars(value)}${partial ? "+" : ""}`;
