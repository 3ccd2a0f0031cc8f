import { t } from "../i18n";
import { Keys } from "../ui/Button";
import { currentCommands } from "../ui/commands";
import { Dialog, dialog } from "../ui/Dialog";

export function openShortcuts(): void {
  const commands = currentCommands().filter((command) => command.keys);
  dialog.value = (
    <Dialog title={t().shortcuts}>
      <div class="form" tabIndex={0}>
        <h2>{t().shortcuts}</h2>
        <p class="muted">{t().shortcutsHelp}</p>
        <ul class="shortcuts">
          {commands.map(({ title, keys }) => (
            <li class="line">
              <span class="clip grow">{title}</span>
              <span class="unseen">{keys![0]}</span>
              <Keys keys={keys![0]} />
            </li>
          ))}
        </ul>
      </div>
    </Dialog>
  );
}
