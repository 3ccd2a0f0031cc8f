// Reads the JSON schemas of the settings and of the actions' inputs.
export interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  anyOf?: Schema[];
  type?: string;
  enum?: (string | number)[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  description?: string;
  default?: unknown;
}

export type Definitions = Record<string, Schema>;

export interface Shape extends Schema {
  nullable: boolean;
}

/** With references followed and null set apart. Of a union that takes text, the text. */
export function shapeOf(schema: Schema, definitions: Definitions): Shape {
  const { $ref, anyOf, ...own } = schema;
  if ($ref) return { ...shapeOf(definitions[$ref.split("/").at(-1)!] ?? {}, definitions), ...own };
  if (!anyOf) return { ...own, items: own.items && shapeOf(own.items, definitions), nullable: false };
  const kinds = anyOf.filter(({ type }) => type !== "null");
  const one = kinds.length === 1 ? kinds[0] : kinds.find(({ type }) => type === "string");
  return { ...shapeOf(one ?? {}, definitions), ...own, nullable: kinds.length < anyOf.length };
}

/** `keep_ended_hours` as "Keep ended hours". */
export const humanized = (name: string) => name.charAt(0).toUpperCase() + name.slice(1).replace(/[_-]/g, " ");
