import { ArrowUp, Clock, Info, Reply, Slash, Undo2 } from "lucide-preact";
import { useRef } from "preact/hooks";
import { call } from "../api/client";
import type { Session } from "../api/generated";
import { useAction } from "../api/useAction";
import { t } from "../i18n";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { useCommands } from "../ui/commands";
import { withCode } from "../ui/Empty";
import { isEnter } from "../ui/keys";
import { matching, useOptions } from "../ui/Options";
import { attempt, toast } from "../ui/toasts";
import { useGrowth } from "../ui/useGrowth";
import { addToDraft, draftOf, focusReply, setDraft } from "./drafts";
import { ContextFill, lacking, projectOf } from "./facts";
import { Remote } from "./Remote";

// Not a path, such as /etc/hosts.
const COMMAND = /^\/[\w:-]+(\s|$)/;
const COMMAND_BEGUN = /^\/[\w:-]*$/;

export function Composer({ session }: { session: Session }) {
  const { id } = session;
  const draft = draftOf(id);
  const field = useGrowth(draft);
  const unavailable = lacking(session.abilities.reply);

  // A sentence can start like a command, as "/login returns 500" does. It is one only if it was picked from the list.
  const picked = useRef("");
  if (!draft.startsWith(picked.current)) picked.current = "";
  const isCommand = (text: string) => COMMAND.test(text) && (COMMAND_BEGUN.test(text) || picked.current !== "");
  function pick(name: string) {
    picked.current = `/${name} `;
    setDraft(id, picked.current);
  }

  const begun = COMMAND_BEGUN.test(draft);
  const menu = useAction("sessions.menu", begun ? { session: id } : null).result;
  const commands = (begun && menu ? menu.commands : []).map(({ name, description }) => ({
    title: `/${name}`,
    detail: description,
    run: () => (draft === `/${name}` ? send() : pick(name)),
  }));
  const slash = useOptions("slash", t().slashCommands, matching(commands, draft), draft);

  async function send() {
    const text = draftOf(id).trim();
    if (!text) return;
    const asCommand = isCommand(text);
    const pickedBefore = picked.current;
    setDraft(id, "");
    const sent = await attempt(async () => {
      if (asCommand) return toast(await call("sessions.command", { session: id, command: text }), "hint");
      toast(`${t().receipts[await call("sessions.reply", { session: id, text })]} · ${projectOf(session)}`);
    });
    if (sent) return;
    picked.current = pickedBefore;
    setDraft(id, [text, draftOf(id)].filter(Boolean).join("\n"));
  }

  useCommands([
    { title: t().reply, keys: ["r"], icon: Reply, unavailable, run: focusReply },
    {
      title: t().slashCommands,
      keys: ["/"],
      icon: Slash,
      unavailable,
      run: () => (draft ? focusReply() : addToDraft(id, "/")),
    },
  ]);
  return (
    <div class="composer">
      <Queue session={session} />
      <div class="box">
        {slash.list}
        {unavailable && (
          <p class="notice muted">
            <Info />{" "}
            <span>
              {t().noReplies} {withCode(unavailable)}
            </span>
          </p>
        )}
        {COMMAND.test(draft) && !isCommand(draft.trim()) && (
          <p class="notice muted">
            <Info /> <span>{t().sentAsWords}</span>
          </p>
        )}
        {(!unavailable || draft) && (
          <textarea
            id="reply"
            ref={field}
            rows={1}
            aria-label={t().reply}
            placeholder={t().replyPlaceholder}
            value={draft}
            onInput={(event) => setDraft(id, event.currentTarget.value)}
            onKeyDown={(event) => {
              if (slash.takeKey(event) || !isEnter(event)) return;
              event.preventDefault();
              if (draft.trim()) event.currentTarget.blur(); // so that the shortcuts work again
              void send();
            }}
            {...slash.fieldProps}
          />
        )}
        <div class="line small muted">
          <Remote session={session} />
          <span class="grow" />
          <ContextFill session={session} />
          <Button
            title={t().send}
            icon={ArrowUp}
            look="quiet square"
            keysOnly
            paused={!draft.trim()}
            unavailable={unavailable}
            run={send}
          />
        </div>
      </div>
    </div>
  );
}

function Queue({ session: { id: session, queued } }: { session: Session }) {
  if (!queued.length) return null;
  const takeBack = async (id: string) => addToDraft(session, await call("sessions.unqueue", { session, id }));
  return (
    <ul class="queue" aria-label={t().queuedReplies}>
      {queued.map(({ id, text, sent_at }) => (
        <li key={id} class="line">
          <Clock class="muted" />
          <span class="muted">{sent_at ? t().handedOver : t().receipts.queued}</span>
          <span class="clip grow">{reveal(text)}</span>
          {!sent_at && (
            <Button title={t().takeBack} keys={["u"]} icon={Undo2} look="quiet square" run={() => takeBack(id)} />
          )}
        </li>
      ))}
    </ul>
  );
}
