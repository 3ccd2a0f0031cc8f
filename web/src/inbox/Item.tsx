// One inbox item in full, with the ways to answer it.
import { ArrowDown, Ban, Check, CheckCheck, Folder, RotateCcw, ShieldCheck, SquareTerminal } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../api/client";
import type { InboxItem } from "../api/generated";
import { disconnected } from "../api/stream";
import { withControls } from "../fleet/advice";
import { t } from "../i18n";
import { MarkedCommand, Risk } from "../rules/risk";
import { titles } from "../rules/titles";
import { Formatted } from "../text/Formatted";
import { reveal, revealAll } from "../text/reveal";
import { Button } from "../ui/Button";
import { draftNamed } from "../ui/drafts";
import { isEnter } from "../ui/keys";
import { StatusIcon } from "../ui/status";
import { attempt, toast } from "../ui/toasts";
import { useSettled } from "../ui/useSettled";
import { usePicks } from "./usePicks";

const SHORT_LINES = 5;
const END_PIXELS = 8;

const reasonFor = (id: string) => draftNamed<string>(`denial ${id}`);

interface Props {
  item: InboxItem;
  chosen: boolean;
}

/** An item whose content changes counts as a new one, which the user has not yet seen. */
export function Item({ item, chosen }: Props) {
  const content = JSON.stringify(item);
  const first = useRef(content);
  return <Card key={content} item={item} chosen={chosen && content === first.current} />;
}

function Card({ item, chosen }: Props) {
  const { id, choices, fingerprint } = item;
  const [busy, setBusy] = useState(false);
  const [denying, setDenying] = useState(false);
  const paused = !useSettled(chosen) || busy || disconnected.value;

  const body = useRef<HTMLDivElement>(null);
  const [unread, setUnread] = useState(item.risk === "destructive");
  function checkRead() {
    const { scrollTop, clientHeight, scrollHeight } = body.current!;
    if (scrollTop + clientHeight >= scrollHeight - END_PIXELS) setUnread(false);
  }
  useLayoutEffect(checkRead, []);
  const pageDown = () => body.current!.scrollBy(0, body.current!.clientHeight - END_PIXELS * 4);

  async function resolve(receipt: string, send: () => Promise<unknown>) {
    if (paused) return;
    setBusy(true);
    if (await attempt(send)) toast(`${receipt} · ${item.project ?? item.harness}`);
    else setBusy(false);
  }
  const approve = (for_session: boolean) =>
    resolve(t().approved, () => call("inbox.approve", { id, for_session, fingerprint }));
  const deny = (reason: string) =>
    resolve(t().denied, () => call("inbox.deny", { id, reason }).then(() => (reasonFor(id).value = undefined)));
  const dismiss = () => resolve(t().dismissed, () => call("inbox.dismiss", { id }));
  async function always() {
    const { offerRules } = await import("../shell/later");
    offerRules({ request: id, project: item.project_folder });
  }
  async function retry() {
    const [fleet, { ticket }] = await Promise.all([
      import("../fleet/commands"),
      call("fleet.get", { id: item.ticket! }),
    ]);
    fleet.retry(ticket);
  }
  const picks = usePicks(id, item.questions, paused || !choices.includes("answer"), (answers) =>
    resolve(t().answered, () => call("inbox.answer", { id, answers })),
  );

  const buttons = (
    <>
      {unread && <Button title={titles().readToEnd} icon={ArrowDown} look="primary" run={pageDown} />}
      {choices.includes("approve") && !unread && (
        <Button
          title={t().approve}
          keys={["a"]}
          deliberate
          icon={Check}
          look="primary"
          paused={paused}
          run={() => approve(false)}
        />
      )}
      {choices.includes("approve_session") && !unread && (
        <Button
          title={t().allowForSession}
          keys={["shift+a"]}
          deliberate
          icon={CheckCheck}
          paused={paused}
          run={() => approve(true)}
        />
      )}
      {item.project_folder && !unread && (
        <Button title={titles().always} keys={["w"]} icon={ShieldCheck} paused={paused} run={always} />
      )}
      {choices.includes("answer") && (
        <Button
          title={picks.complete || item.questions.length < 2 ? t().answer : t().nextQuestion}
          keys={["enter"]}
          icon={Check}
          look="primary"
          paused={paused}
          run={picks.proceed}
        />
      )}
      {choices.includes("deny") && (
        <Button title={t().deny} keys={["d"]} icon={Ban} paused={paused} run={() => setDenying(true)} />
      )}
      {item.kind === "failure" && item.ticket && (
        <Button title={t().retryTicket} keys={["r"]} icon={RotateCcw} look="primary" paused={paused} run={retry} />
      )}
      {choices.includes("dismiss") && (
        <Button title={t().dismiss} keys={["e"]} icon={Check} paused={paused} run={dismiss} />
      )}
      {!choices.length && (
        <p class="notice amber">
          <SquareTerminal /> {t().answerInTerminal}
        </p>
      )}
    </>
  );
  return (
    <article class="item" aria-label={t().kinds[item.kind]}>
      <div class="scroll stack" tabIndex={0} ref={body} onScroll={checkRead}>
        <Content item={item} />
        {picks.fields}
      </div>
      <footer class="buttons">
        {denying ? <Denial id={id} deny={deny} cancel={() => setDenying(false)} /> : buttons}
      </footer>
    </article>
  );
}

function Content({ item }: { item: InboxItem }) {
  const { summary, format, kind } = item;
  const detail = item.ticket && format === "markdown" ? withControls(item.detail) : item.detail;
  const lines = detail.split("\n").length;
  const repeated = item.questions.length > 0 || (detail && (format === "markdown" || detail.includes(summary)));
  return (
    <>
      <h3 class="line">
        <StatusIcon of={kind} /> {t().kinds[kind]}
        <Risk item={item} />
        {item.tool && <span class="tag">{revealAll(item.tool)}</span>}
        {format !== "markdown" && lines > SHORT_LINES && <span class="tag">{t().lines(lines)}</span>}
      </h3>
      {item.reason && <p>{reveal(item.reason)}</p>}
      {!repeated && <p class="verbatim">{revealAll(summary)}</p>}
      {item.risk_reason && <p class="soft">{revealAll(`${titles().risks[item.risk!]}: ${item.risk_reason}.`)}</p>}
      {item.risk_span ? <MarkedCommand item={item} /> : detail && <Formatted text={detail} format={format} />}
      {(kind === "permission" || kind === "plan") && item.cwd && (
        <p class="fact">
          <Folder /> <code>{revealAll(item.cwd)}</code>
        </p>
      )}
      {item.choices.includes("approve_session") && (
        <p class="fact">
          <CheckCheck />
          <span>
            {t().sessionScope} <code>{revealAll(item.session_scope ?? "")}</code>
          </span>
        </p>
      )}
    </>
  );
}

function Denial({ id, deny, cancel }: { id: string; deny: (reason: string) => void; cancel: () => void }) {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => field.current!.focus(), []);
  const submit = () => deny(field.current!.value);
  return (
    <>
      <input
        ref={field}
        class="field grow"
        aria-label={t().denyReason}
        placeholder={t().denyReason}
        value={reasonFor(id).value ?? ""}
        onInput={(event) => (reasonFor(id).value = event.currentTarget.value || undefined)}
        onKeyDown={(event) => (isEnter(event) ? submit() : event.key === "Escape" && cancel())}
      />
      <Button title={t().confirmDeny} keys={["enter"]} look="primary" run={submit} />
      <Button title={t().cancel} keys={["escape"]} look="quiet" run={cancel} />
    </>
  );
}
