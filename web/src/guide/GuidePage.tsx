import { Inbox, Plug, Plus, RefreshCw } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { closeGuide, progress, readProgress, steps } from "../api/followed";
import type { SetupStatus } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { openStart } from "../sessions/Start";
import { testAlert } from "../shell/testAlert";
import { Button } from "../ui/Button";
import { dialog } from "../ui/Dialog";
import { withCode } from "../ui/Empty";
import { Meter } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { go } from "../ui/route";
import { StatusIcon } from "../ui/status";
import { ModelChecklist } from "../voice/Models";
import { Health } from "./Health";
import { SetUp } from "./SetUp";
import { w } from "./words";

type Step = keyof ReturnType<typeof w>["steps"];

export function GuidePage() {
  useEffect(() => void readProgress(), []);
  const status = useAction("setup.status", {});
  const reached = progress.value?.reached ?? {};
  const names = Object.keys(w().steps) as Step[];
  const next = names.find((name) => !reached[name]);
  const look = (step: Step) => (step === next ? "primary" : undefined);
  const review = (now: SetupStatus) => (dialog.value = <SetUp status={now} done={status.reload} />);
  const actions = {
    set_up: (
      <Loaded outcome={status}>
        {(now) => (
          <>
            <Agents status={now} />
            {now.agents.length > 0 && (
              <Button title={w().review} keys={["s"]} icon={Plug} look={look("set_up")} run={() => review(now)} />
            )}
          </>
        )}
      </Loaded>
    ),
    session: <Button title={t().startFirst} icon={Plus} look={look("session")} keysOnly run={openStart} />,
    answer: <Button title={t().goTo(t().inbox)} icon={Inbox} look={look("answer")} keysOnly run={() => go("inbox")} />,
    alert: (
      <>
        <Button {...testAlert()} keys={["t"]} look={look("alert")} />
        <Button title={w().alertSettings} look="quiet" run={() => go("settings", "alerts")} />
      </>
    ),
  };
  async function close() {
    await closeGuide();
    go("inbox");
  }
  const { done, open } = steps.value;
  return (
    <Page title={t().guide} tools={open && <Button title={w().close} look="quiet" run={close} />}>
      <div>
        <h2 class="figure">{w().welcome}</h2>
        <p class="soft">{w().intro}</p>
      </div>
      <p class="line small muted">
        <span class="grow">
          <Meter fraction={done / names.length} />
        </span>
        {w().progress(done, names.length)}
      </p>
      <ol class="records steps">
        {names.map((name) => (
          <li key={name} aria-current={name === next && "step"}>
            <span role="img" aria-label={reached[name] ? w().done : w().toDo}>
              <StatusIcon of={reached[name] ? "done" : "idle"} />
            </span>
            <div class="grow">
              <h3>{w().steps[name][0]}</h3>
              <p class="muted">{withCode(w().steps[name][1]!)}</p>
              <div class="buttons">{actions[name]}</div>
            </div>
          </li>
        ))}
      </ol>
      {status.result && reached.set_up && (
        <>
          <div class="line heading">
            <h2 class="grow">{w().health}</h2>
            <Button title={w().recheck} keys={["r"]} icon={RefreshCw} look="quiet square" run={status.reload} />
          </div>
          <Health status={status.result} reload={status.reload} />
        </>
      )}
      <ModelChecklist />
    </Page>
  );
}

function Agents({ status: { agents } }: { status: SetupStatus }) {
  if (!agents.length) return <p class="amber">{withCode(w().noAgents)}</p>;
  return (
    <ul class="below">
      {agents.map(({ title, folder, set_up }) => (
        <li class="line">
          <span>{title}</span> <code class="clip muted">{folder}</code>
          <span class={`small ${set_up ? "green" : "amber"}`}>{set_up ? w().connected : w().notConnected}</span>
        </li>
      ))}
    </ul>
  );
}
