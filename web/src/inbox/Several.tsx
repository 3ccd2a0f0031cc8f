// Approves several requests. The list is the one that was open when it was asked for, and each is bound to its content.
import { useState } from "preact/hooks";
import { call } from "../api/client";
import type { InboxItem } from "../api/generated";
import { MarkedCommand, Risk } from "../rules/risk";
import { titles } from "../rules/titles";
import { w } from "../rules/words";
import { Formatted } from "../text/Formatted";
import { reveal } from "../text/reveal";
import { Confirm } from "../ui/confirm";
import { attempt } from "../ui/toasts";

export function Several({ items }: { items: InboxItem[] }) {
  const [chosen, setChosen] = useState(items.filter(({ risk }) => risk === "read" || risk === "check"));
  const toggle = (item: InboxItem) =>
    setChosen(chosen.includes(item) ? chosen.filter((other) => other !== item) : [...chosen, item]);
  async function approve() {
    for (const { id, fingerprint } of chosen) await attempt(() => call("inbox.approve", { id, fingerprint }));
  }
  return (
    <Confirm
      title={titles().several}
      submitTitle={w().approveChosen(chosen.length)}
      paused={!chosen.length}
      work={approve}
    >
      {items.map((item) => (
        <div class="stack" key={item.id}>
          <label class="choice">
            <input type="checkbox" checked={chosen.includes(item)} onChange={() => toggle(item)} />
            <span class="grow clip">{reveal([item.project, item.title].filter(Boolean).join(" · "))}</span>
            <Risk item={item} />
          </label>
          {item.format === "command" ? (
            <MarkedCommand item={item} />
          ) : (
            <Formatted text={item.detail || item.summary} format={item.format} />
          )}
        </div>
      ))}
      <p class="muted">{w().severalHelp}</p>
    </Confirm>
  );
}
