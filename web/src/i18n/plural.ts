type Forms = Partial<Record<Intl.LDMLPluralRule, string>> & { other: string };

/** In each form, # stands for the number. */
export function plurals(locale: string): (forms: Forms) => (count: number) => string {
  const rules = new Intl.PluralRules(locale);
  const numbers = new Intl.NumberFormat(locale);
  return (forms) => (count) => (forms[rules.select(count)] ?? forms.other).replace("#", numbers.format(count));
}
