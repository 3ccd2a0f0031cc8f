// What the search index holds, and what it leaves out.
import { call } from "../api/client";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { closeDialog, Dialog, dialog } from "../ui/Dialog";
import { Loaded } from "../ui/Loaded";
import { compact, whole } from "../ui/numbers";
import { changeIndex, indexChanges } from "./query";
import { w } from "./words";

export const openIndex = () => void (dialog.value = <IndexDialog />);

const eraseAll = () =>
  confirm(w().eraseAll, w().eraseAllHelp, w().erase, () => changeIndex(call("history.erase", { everything: true })));

function IndexDialog() {
  const outcome = useAction("history.status", {}, indexChanges.value);
  return (
    <Dialog title={w().index}>
      <div class="form">
        <h2>{w().index}</h2>
        <Loaded outcome={outcome} waiting={w().indexing}>
          {({ sessions, messages, size, path, excluded, problems }) => (
            <>
              <div>
                <p>{w().indexFacts(whole(sessions), whole(messages), compact(Math.ceil(size / 1e5) / 10))}</p>
                <code class="small muted">{path}</code>
              </div>
              {problems.map((problem) => (
                <p class="amber">{reveal(problem)}</p>
              ))}
              <ul class="records">
                {excluded.map((project) => (
                  <li key={project} class="line">
                    <span class="clip grow">{reveal(project)}</span> <span class="tag">{w().excluded}</span>
                    <Button title={w().include} run={() => changeIndex(call("history.include", { project }))} />
                  </li>
                ))}
              </ul>
            </>
          )}
        </Loaded>
        <div class="buttons">
          {!!outcome.result?.erased && (
            <Button title={w().restore} look="quiet" run={() => changeIndex(call("history.restore", {}))} />
          )}
          <Button title={`${w().eraseAll}…`} look="quiet" run={eraseAll} />
          <button class="button" autofocus onClick={closeDialog}>
            {t().close}
          </button>
        </div>
      </div>
    </Dialog>
  );
}
