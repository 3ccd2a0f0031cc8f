import { Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { changeSetting } from "../api/followed";
import { Control } from "../schema/Control";
import { withCode } from "../ui/Empty";
import { explain, toast } from "../ui/toasts";
import { AlertPreview } from "./AlertPreview";
import type { Setting } from "./groups";
import { w, wordsOf } from "./words";

export const isDefault = ({ shape }: Setting, value: unknown) =>
  shape.default === undefined || JSON.stringify(shape.default) === JSON.stringify(value);

export function SettingRow({ setting, value }: { setting: Setting; value: unknown }) {
  const { key, shape } = setting;
  const { label, help, titleOf } = wordsOf(setting);
  const [error, setError] = useState("");
  const [resets, setResets] = useState(0);
  // A second click builds on the first, even before that has been saved.
  const [saving, setSaving] = useState<{ value: unknown } | null>(null);
  const typed = shape.type !== "boolean" && !shape.enum && !shape.items?.enum;
  async function set(next: unknown) {
    const change = { value: next };
    if (!typed) setSaving(change);
    try {
      await changeSetting(key, next);
      setError("");
      if (typed) toast(`${w().saved} · ${label}`);
    } catch (failure) {
      setError(explain(failure));
    }
    setSaving((latest) => (latest === change ? null : latest));
  }
  function reset() {
    setResets(resets + 1);
    void set(shape.default);
  }
  const shown = saving ? saving.value : value;
  return (
    <li class="setting" data-key={key}>
      <div class="grow">
        <b title={key}>{label}</b>
        {(error || !isDefault(setting, value)) && (
          <button
            class="button quiet square reset"
            aria-label={w().reset(label)}
            title={w().reset(label)}
            onClick={reset}
          >
            <Undo2 />
          </button>
        )}
        <p class="small muted">{withCode(help)}</p>
      </div>
      <Control
        key={resets}
        name={key}
        label={label}
        shape={shape}
        value={shown}
        titleOf={titleOf}
        set={set}
        refuse={setError}
      />
      {error && (
        <p class="red small below" role="alert">
          {withCode(error)}
        </p>
      )}
      {key === "alerts.fields" && <AlertPreview />}
    </li>
  );
}
