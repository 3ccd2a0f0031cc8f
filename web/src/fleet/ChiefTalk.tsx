// What a chief has been told and has said, oldest first, and the box in which to tell it more.
import { ArrowUp } from "lucide-preact";
import { call } from "../api/client";
import type { Chief, Post, Ticket } from "../api/generated";
import { t } from "../i18n";
import { draftOf, setDraft } from "../sessions/drafts";
import { Markdown } from "../text/Markdown";
import { reveal } from "../text/reveal";
import { Button } from "../ui/Button";
import { useCommands } from "../ui/commands";
import { isEnter } from "../ui/keys";
import { useSubmit } from "../ui/useSubmit";
import { w } from "./words";

const FIELD = "tell-chief";

export function ChiefTalk({ chief, posts, tickets }: { chief: Chief; posts: Post[]; tickets: Ticket[] }) {
  const titleOf = (id: string) => tickets.find((ticket) => ticket.id === id)?.title ?? id;
  return (
    <div class="stack" role="log" aria-label={w().views.messages}>
      <div class="user">
        <Markdown text={chief.goal} />
      </div>
      {posts.map(({ number, sender, recipient, text }) => {
        if (sender === "jarvis")
          return (
            <p key={number} class="note verbatim">
              {reveal(text)}
            </p>
          );
        const isToTicket = sender === chief.id && recipient !== "user";
        const isFromTicket = sender !== chief.id && sender !== "user";
        return (
          <div key={number} class={sender === "user" ? "user" : isToTicket || isFromTicket ? "aside" : undefined}>
            {isToTicket && <p class="small muted">{reveal(w().toWorker(titleOf(recipient)))}</p>}
            {isFromTicket && <p class="small muted">{reveal(w().fromWorker(titleOf(sender)))}</p>}
            <Markdown text={text} />
          </div>
        );
      })}
    </div>
  );
}

export function TellChief({ id }: { id: string }) {
  const draft = draftOf(id);
  const { submit, busy, error } = useSubmit(async () => {
    await call("chief.message", { id, text: draft });
    if (draftOf(id) === draft) setDraft(id, "");
  });
  const isReady = !busy && !!draft.trim();
  useCommands([{ title: w().tell, keys: ["m"], run: () => document.getElementById(FIELD)?.focus() }]);
  return (
    <div class="composer">
      {error && (
        <p class="small red" role="alert">
          {reveal(error)}
        </p>
      )}
      <div class="box">
        <textarea
          id={FIELD}
          rows={2}
          aria-label={w().tell}
          placeholder={w().tell}
          value={draft}
          onInput={(event) => setDraft(id, event.currentTarget.value)}
          onKeyDown={(event) => {
            if (!isEnter(event)) return;
            event.preventDefault();
            if (isReady) submit();
          }}
        />
        <div class="line">
          <span class="grow" />
          <Button title={t().send} icon={ArrowUp} look="quiet square" paused={!isReady} run={submit} />
        </div>
      </div>
    </div>
  );
}
