// The settings' schema as the page lays it out. A group or a setting that is new to the panel needs nothing here.
import type { SettingsView } from "../api/generated";
import { shapeOf, type Definitions, type Schema, type Shape } from "../schema/schema";

export interface Setting {
  key: string;
  shape: Shape;
}

export interface Group {
  id: string;
  settings: Setting[];
}

export const GENERAL = "general";

export function groupsOf(view: SettingsView): Group[] {
  const root = view.schema as Schema;
  const all = leaves("", root, root.$defs ?? {});
  const groups = Map.groupBy(all, ({ key }) => (key.includes(".") ? key.split(".")[0]! : GENERAL));
  return [...groups].map(([id, settings]) => ({ id, settings }));
}

function leaves(key: string, schema: Schema, definitions: Definitions): Setting[] {
  const shape = shapeOf(schema, definitions);
  if (!shape.properties || shape.nullable) return [{ key, shape }];
  return Object.entries(shape.properties).flatMap(([name, inner]) =>
    leaves(key ? `${key}.${name}` : name, inner, definitions),
  );
}

export const valueOf = (view: SettingsView, key: string) =>
  key.split(".").reduce<unknown>((group, name) => (group as Record<string, unknown> | undefined)?.[name], view.values);
