import { settings } from "../api/followed";
import { useAction } from "../api/useAction";
import { testAlert } from "../shell/testAlert";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { w } from "./words";

/** The daemon words it, as it does a real alert. */
export function AlertPreview() {
  const outcome = useAction("alerts.preview", {}, settings.value);
  return (
    <div class="below preview" role="group" aria-label={w().preview}>
      <Loaded outcome={outcome}>
        {({ title, body, facts }) => (
          <div class="notification">
            <img src="/assets/icon.svg" alt="" />
            <div>
              <b>{reveal(title)}</b>
              <p class="soft">{reveal(body)}</p>
              <p class="small muted">{reveal(facts)}</p>
            </div>
          </div>
        )}
      </Loaded>
      <Button {...testAlert()} />
    </div>
  );
}
