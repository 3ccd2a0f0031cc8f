// A past conversation, opened at the message that matched.
import { ArrowDown, ArrowUp, Download, Eraser, EyeOff, FileX, MessagesSquare, Play } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../api/client";
import type { Hit, PastPage, ReadPast } from "../api/generated";
import { sessionsById } from "../api/state";
import { useAction } from "../api/useAction";
import { Said } from "../conversation/Said";
import { opened } from "../conversation/transcript";
import { t } from "../i18n";
import { harnessTitle, projectOf } from "../sessions/facts";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Loaded } from "../ui/Loaded";
import { go } from "../ui/route";
import { Back } from "../ui/Split";
import { moment } from "../ui/time";
import { toast } from "../ui/toasts";
import { changeIndex, type Found } from "./query";
import { useHighlight } from "./useHighlight";
import { w } from "./words";

export function PastPane({ found, typed }: { found: Found; typed: string }) {
  const { session, project, hit } = found;
  const source = { session, subagent: hit?.subagent };
  const outcome = useAction("history.conversation", { ...source, around: hit?.position });
  const live = (sessionsById.value.get(session)?.status ?? "ended") !== "ended";
  const resume = async () => toast((await call("history.resume", { session })).message, "hint");
  const erase = () =>
    confirm(
      w().eraseSession,
      <>
        <b>{reveal(found.title ?? projectOf(found))}</b>
        <br />
        {w().eraseSessionHelp}
      </>,
      w().erase,
      () => changeIndex(call("history.erase", { session })),
    );
  const exclude = (project: string) =>
    confirm(w().excludeProject, reveal(w().excludeHelp(project)), w().exclude, () =>
      changeIndex(call("history.exclude", { project })),
    );
  return (
    <section class="pane detail" aria-label={t().details}>
      <header class="bar">
        <Back page="search" />
        <div class="grow">
          <h2 class="clip">{reveal(found.title ?? projectOf(found))}</h2>
          <p class="clip small muted">
            {reveal(
              [projectOf(found), harnessTitle(found), hit?.subagent && t().subagent, moment(found.active_at)]
                .filter(Boolean)
                .join(" · "),
            )}
          </p>
        </div>
        <Button
          title={w().export}
          keys={["e"]}
          label={w().short.export}
          icon={Download}
          look="quiet square"
          run={() => download(session)}
        />
        {project && (
          <Button
            title={w().excludeProject}
            label={w().exclude}
            icon={EyeOff}
            look="quiet square"
            minor
            run={() => exclude(project)}
          />
        )}
        <Button
          title={w().eraseSession}
          keys={["x"]}
          label={w().erase}
          icon={Eraser}
          look="quiet square"
          minor
          run={erase}
        />
        {live ? (
          <Button
            title={w().openLive}
            keys={["o"]}
            label={w().short.open}
            icon={MessagesSquare}
            look="quiet square"
            run={() => go("sessions", session)}
          />
        ) : (
          <Button
            title={w().resume}
            keys={["shift+r"]}
            icon={Play}
            unavailable={found.kept_only ? w().keptOnly : undefined}
            run={resume}
          />
        )}
      </header>
      {found.kept_only && (
        <p class="banner amber">
          <FileX /> {w().keptOnly}
        </p>
      )}
      <div class="scroll reading" role="region" aria-label={t().conversation} tabIndex={0}>
        <Loaded outcome={outcome}>{(page) => <Pages first={page} source={source} hit={hit} typed={typed} />}</Loaded>
      </div>
    </section>
  );
}

function Pages({ first, source, hit, typed }: { first: PastPage; source: ReadPast; hit?: Hit; typed: string }) {
  const [pages, setPages] = useState([first]);
  const [head, tail] = [pages[0]!, pages.at(-1)!];
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const target = element.current!.querySelector(".found") ?? element.current!.lastElementChild;
    target?.scrollIntoView({ block: "center" });
  }, []);
  useHighlight(element, hit, typed);
  async function earlier() {
    const page = await call("history.conversation", { ...source, before: head.positions[0] });
    setPages((now) => (now[0] === head ? [page, ...now] : now));
  }
  async function later() {
    const page = await call("history.conversation", { ...source, after: tail.positions.at(-1) });
    setPages((now) => (now.at(-1) === tail ? [...now, page] : now));
  }
  const matched = first.messages.filter((_, index) => first.positions[index] === hit?.position);
  const { blocks } = opened({ messages: pages.flatMap((page) => page.messages), start: 0, end: 0 });
  return (
    <div class="past" ref={element}>
      {head.earlier && <Button title={w().earlier} keys={["["]} icon={ArrowUp} run={earlier} />}
      {blocks
        .flatMap((block) => block.entries)
        .map((entry) => (
          <div
            key={entry.message}
            class={matched.some((one) => one === entry.message || one === entry.result) ? "found" : ""}
          >
            <Said entry={entry} />
          </div>
        ))}
      {tail.later && <Button title={w().later} keys={["]"]} icon={ArrowDown} run={later} />}
    </div>
  );
}

async function download(session: string): Promise<void> {
  const { filename, markdown } = await call("history.export", { session });
  const href = URL.createObjectURL(new Blob([markdown], { type: "text/markdown" }));
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
