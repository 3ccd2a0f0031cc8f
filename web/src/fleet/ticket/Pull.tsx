import type { PullCheck, Ticket } from "../../api/generated";
import { useAction } from "../../api/useAction";
import { Markdown } from "../../text/Markdown";
import { reveal, revealAll } from "../../text/reveal";
import { Part } from "../../ui/Detail";
import { Loaded } from "../../ui/Loaded";
import { moment } from "../../ui/time";
import { w as fleetWords } from "../words";
import { Fact, type Tone } from "./Evidence";
import { w } from "./words";

const TONES: Record<PullCheck["outcome"], Tone> = {
  passed: "green",
  failed: "red",
  needs_approval: "amber",
  cancelled: "amber",
  pending: "muted",
  skipped: "muted",
};

/** The checks and comments of a ticket's pull request. They are read again whenever the fleet has looked at it. */
export function Pull({ ticket }: { ticket: Ticket }) {
  const outcome = useAction("fleet.pull", { id: ticket.id }, `${ticket.pushed} ${ticket.not_before}`);
  return (
    <Part title={`${fleetWords().states.review} #${ticket.pull}`}>
      <Loaded outcome={outcome}>
        {({ checks, comments }) => (
          <>
            <ul class="observed">
              {checks.map(({ name, outcome }) => (
                <Fact tone={TONES[outcome]}>
                  {reveal(name)} <span class="muted">{w().outcomes[outcome]}</span>
                </Fact>
              ))}
            </ul>
            {!comments.length && <p class="muted">{w().noComments}</p>}
            {comments.map(({ author, at, path, line, text }) => (
              <div class="card stack">
                <p class="line small muted">
                  <b class="soft">{reveal(author)}</b>
                  <span class="clip grow">{path && <code>{revealAll(line ? `${path}:${line}` : path)}</code>}</span>
                  {at && <span>{moment(Date.parse(at) / 1000)}</span>}
                </p>
                <Markdown text={text} />
              </div>
            ))}
          </>
        )}
      </Loaded>
    </Part>
  );
}
