// The workspaces of the user's own sessions.
import { GitBranch, Plus } from "lucide-preact";
import { call } from "../api/client";
import type { WorkspaceRow } from "../api/generated";
import { sessions } from "../api/state";
import { useAction, useEventCount } from "../api/useAction";
import { language, t } from "../i18n";
import { openStart } from "../sessions/Start";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Empty } from "../ui/Empty";
import { Loaded } from "../ui/Loaded";
import { Page } from "../ui/Page";
import { go, href, route } from "../ui/route";
import { attempt, toast } from "../ui/toasts";
import { Review } from "./Review";
import { w } from "./words";

export function WorkspacesPage() {
  const open = sessions.value.filter(({ status }) => status !== "ended").length;
  const outcome = useAction("workspaces.list", {}, `${useEventCount("workspaces.changed")} ${open}`);
  const { id } = route.value;
  if (id)
    return (
      <section class="pane" aria-label={id}>
        <header class="bar">
          <h1 class="grow clip">{reveal(id)}</h1>
          <Button title={t().close} keys={["escape"]} look="quiet" run={() => go("workspaces")} />
        </header>
        <Review name={id} />
      </section>
    );
  return (
    <Page title={t().workspaces} tools={<Button title={w().newWorkspace} icon={Plus} look="quiet" run={openStart} />}>
      <Loaded outcome={outcome}>
        {(rows) =>
          rows.length ? (
            <ul class="records card">
              {rows.map((row) => (
                <Row key={row.workspace.name} row={row} />
              ))}
            </ul>
          ) : (
            <Empty icon={GitBranch} title={w().noWorkspaces} text={w().noWorkspacesHelp} />
          )
        }
      </Loaded>
    </Page>
  );
}

function Row({ row: { workspace, project, state, session, bytes } }: { row: WorkspaceRow }) {
  const { name } = workspace;
  const megabytes = new Intl.NumberFormat(language.value, {
    style: "unit",
    unit: "megabyte",
    maximumFractionDigits: 1,
  });
  const start = async () =>
    toast((await call("workspaces.start", { name, cwd: workspace.repository })).message, "hint");
  const archive = async () => toast(await call("workspaces.archive", { name }), "hint");
  const isAtRest = !session && state !== "preparing";
  return (
    <li class="wraps">
      <div class="grow">
        <a href={session ? href("sessions", session) : href("workspaces", name)}>
          <b>{reveal(name)}</b>
        </a>
        <p class="small muted">
          {reveal([project, w().states[state], bytes && megabytes.format(bytes / 1e6)].filter(Boolean).join(" · "))}
        </p>
      </div>
      {isAtRest && (
        <button class="button" onClick={() => attempt(start)}>
          {t().start}
        </button>
      )}
      {isAtRest && state !== "archived" && (
        <button
          class="button"
          onClick={() => confirm(`${w().archive}: ${name}`, w().archiveHelp, w().archive, archive)}
        >
          {w().archive}
        </button>
      )}
    </li>
  );
}
