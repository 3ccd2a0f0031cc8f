// The control that suits a schema.
import { Check } from "lucide-preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { t } from "../i18n";
import { Select, Switch } from "../ui/inputs";
import { explain } from "../ui/toasts";
import { notationOf } from "./notation";
import { humanized, type Shape } from "./schema";

const SECRET = /push_url|(^|[._])(token|secret|password|api_key)$/;

interface Props {
  name: string;
  label: string;
  shape: Shape;
  value: unknown;
  set: (value: unknown) => void;
  /** Told why what was typed cannot be read. */
  refuse: (reason: string) => void;
  titleOf?: (option: string) => string;
  /** An empty field sets undefined, which leaves it out. */
  optional?: boolean;
}

export function Control(props: Props) {
  const { label, shape, value, set, optional, titleOf = humanized } = props;
  if (shape.type === "boolean") return <Switch label={label} on={!!value} set={set} />;
  if (shape.items?.enum) return <Chips {...props} titleOf={titleOf} />;
  if (!shape.enum) return <Typed {...props} />;
  const blank = shape.nullable || (optional && shape.default === undefined) ? { "": t().notSet } : {};
  const titles = Object.fromEntries(shape.enum.map((option) => [option, titleOf(String(option))]));
  const choose = (chosen: string) => set(shape.enum!.find((option) => String(option) === chosen) ?? null);
  return <Select<string> label={label} titles={{ ...blank, ...titles }} value={String(value ?? "")} set={choose} />;
}

/** They keep their places. Where order counts, it is that of the picking, and each shows its number. */
function Chips({ label, shape, value, set, titleOf }: Props & Required<Pick<Props, "titleOf">>) {
  const picked = (value ?? []) as unknown[];
  const ordered = shape.description?.includes("in order");
  const options = [...new Set([...((shape.default ?? []) as unknown[]), ...shape.items!.enum!])];
  return (
    <div class="chips" role="group" aria-label={label}>
      {options.map((option) => {
        const place = picked.indexOf(option) + 1;
        const toggle = () => set(place ? picked.filter((other) => other !== option) : [...picked, option]);
        return (
          <button type="button" aria-pressed={place > 0} onClick={toggle}>
            <span aria-hidden="true">{place > 0 && (ordered ? place : <Check />)}</span>
            {titleOf(String(option))}
          </button>
        );
      })}
    </div>
  );
}

/** It takes effect on Enter, or when the focus leaves. What was refused stays, to be mended. */
function Typed({ name, label, shape, value, set, refuse, optional }: Props) {
  const { kind, show, read } = notationOf(shape, value);
  const shown = value === null || value === undefined ? "" : show(value);
  const [text, setText] = useState(shown);
  useLayoutEffect(() => setText(shown), [shown]);
  function commit(typed: string) {
    try {
      set(typed.trim() ? read(typed) : optional ? undefined : shape.nullable ? null : read(typed));
    } catch (error) {
      refuse(explain(error));
    }
  }
  type FieldEvent = { currentTarget: HTMLInputElement | HTMLTextAreaElement };
  const field = {
    class: `field as-${kind} ${SECRET.test(name) && text ? "secret" : ""}`,
    "aria-label": label,
    placeholder: kind === "list" ? t().commaSeparated : kind === "json" ? "JSON" : t().notSet,
    autocomplete: "off",
    spellcheck: false,
    value: text,
    onInput: (event: FieldEvent) => setText(event.currentTarget.value),
    onChange: (event: FieldEvent) => commit(event.currentTarget.value),
  };
  return kind === "json" ? <textarea {...field} /> : <input {...field} />;
}
