import { useAction } from "../api/useAction";
import { baseName } from "../runs/state";
import { Select } from "../ui/inputs";
import { w } from "./words";

export function ProjectChoice({ none, value, set }: { none: string; value: string; set: (path: string) => void }) {
  const known = useAction("projects.list", {}).result?.map(({ path }) => path) ?? [];
  const paths = [...known, value].filter(Boolean);
  if (!paths.length) return null;
  const titles = Object.fromEntries([["", none], ...paths.map((path) => [path, baseName(path)])]);
  return <Select label={w().project} titles={titles} value={value} set={set} />;
}
