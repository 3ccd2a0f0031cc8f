import type { Ticket, TimelineStep } from "../api/generated";
import { t } from "../i18n";
import { RunLinks } from "../runs/facts";
import { useRunsOf } from "../runs/state";
import { w as runWords } from "../runs/words";
import { Code } from "../text/Code";
import { Markdown } from "../text/Markdown";
import { reveal, revealAll } from "../text/reveal";
import { Body, Facts, Part, Warning } from "../ui/Detail";
import { dollars } from "../ui/numbers";
import { href } from "../ui/route";
import { currentTime, moment } from "../ui/time";
import { awaitsChecks, costOf, Headline, phaseOf, reasonOf, short, standingOf, TicketIcon, TicketLinks } from "./facts";
import { Tests, VERDICT_TONES } from "./ticket/Evidence";
import { Pull } from "./ticket/Pull";
import { Rivals } from "./ticket/Rivals";
import { Timeline } from "./ticket/Timeline";
import { w } from "./words";

const BEFORE_CHECKS: Ticket["state"][] = ["queued", "working", "checking"];
const code = (text: string | null) => text && <code>{revealAll(text)}</code>;

interface Props {
  ticket: Ticket;
  all: ReadonlyMap<string, Ticket>;
  timeline: TimelineStep[];
}

export function Overview({ ticket, all, timeline }: Props) {
  const { need, reason, commit, pull_url } = ticket;
  const history = useRunsOf((run) => run.subject === ticket.id);
  const before = ticket.after.flatMap((id) => all.get(id) ?? []);
  const behind = ticket.state === "merged" ? [] : [...all.values()].filter((other) => other.after.includes(ticket.id));
  const grants = ticket.grants.filter((grant) => grant.uses_left && grant.expires_at > currentTime());
  return (
    <Body>
      <div class="card stack part">
        <h3 class="line">
          <TicketIcon ticket={ticket} /> <span class="clip">{standingOf({ ...ticket, reason: null })}</span>
          {need?.arm && <span class="tag">{need.arm}</span>}
        </h3>
        {need && need.text !== ticket.concerns.join("\n\n") && <p class="verbatim">{reveal(need.text)}</p>}
        {!need && before.every(({ state }) => state === "merged") && <Reason ticket={ticket} />}
        {ticket.concerns.map((text) => (
          <Warning text={text} />
        ))}
        {need?.command && <Code text={need.command} />}
      </div>
      <Rivals ticket={ticket} all={all} />
      {ticket.state === "review" && <Pull key={ticket.id} ticket={ticket} />}
      <Judgement ticket={ticket} />
      <Timeline steps={timeline} />
      {before.length > 0 && (
        <Part title={w().after}>
          <TicketLinks of={before} />
        </Part>
      )}
      {behind.length > 0 && (
        <Part title={w().blocks}>
          <TicketLinks of={behind} />
        </Part>
      )}
      {ticket.summary && (
        <Part title={w().account}>
          <Markdown text={ticket.summary} />
        </Part>
      )}
      {ticket.message && (
        <Part title={w().commitMessage}>
          <Code text={ticket.message.trim()} />
        </Part>
      )}
      {ticket.left_out.length > 0 && (
        <Part title={w().leftOut}>
          <p class="soft">{w().leftOutHelp}</p>
          <Code text={ticket.left_out.join("\n")} />
        </Part>
      )}
      {ticket.feedback && !reason?.includes(ticket.feedback) && (
        <Part title={w().feedback}>
          <p class="verbatim soft">{reveal(ticket.feedback)}</p>
        </Part>
      )}
      <Part title={w().brief}>
        <Markdown text={ticket.text} />
      </Part>
      <Facts
        of={[
          [runWords().cost, w().outOf(costOf(ticket), dollars(ticket.budget_usd))],
          [w().projectCheck, code(ticket.rules.check ?? null)],
          [w().branch, code(`${ticket.branch} → ${ticket.target}`)],
          [
            w().commit,
            commit && (
              <>
                {code(short(commit))} · {t().changedFiles(ticket.files.length)}
              </>
            ),
          ],
          [w().mergedAs, ticket.merged_as && code(short(ticket.merged_as))],
          [
            w().states.review,
            pull_url && /^https?:\/\//.test(pull_url) && (
              <a class="link" href={pull_url} target="_blank" rel="noreferrer">
                #{ticket.pull}
              </a>
            ),
          ],
          [w().worktree, ticket.jobs > 0 && ticket.state !== "merged" && code(ticket.worktree)],
          [
            w().grants,
            grants.length > 0 &&
              grants.map((grant) => (
                <p>
                  {code(grant.shape)} · {w().grantLeft(grant.uses_left, moment(grant.expires_at))}
                </p>
              )),
          ],
          [
            t().chief,
            ticket.chief && (
              <a class="link" href={href("chief", ticket.chief)}>
                {ticket.chief}
              </a>
            ),
          ],
        ]}
      />
      {!timeline.length && <RunLinks runs={history} />}
    </Body>
  );
}

/** After its first line, a reason is what a program printed. A check's output is shown once, under the checks. */
function Reason({ ticket }: { ticket: Ticket }) {
  const output = reasonOf(ticket).split("\n").slice(1).join("\n").trim();
  return (
    <>
      <Headline ticket={ticket} />
      {output && !ticket.checked?.output.includes(output) && <Code text={output} />}
    </>
  );
}

function Judgement({ ticket }: { ticket: Ticket }) {
  const { verdict, checked } = ticket;
  const commands = checked?.command || [...new Set([ticket.rules.check, ticket.check])].filter(Boolean).join("\n");
  const isUnderWay = phaseOf(ticket) === "checking";
  const isEarlier = BEFORE_CHECKS.includes(ticket.state) || awaitsChecks(ticket);
  return (
    <>
      {commands && (
        <Part
          title={
            <>
              {w().checks}{" "}
              <span class={!checked ? "muted" : checked.passed ? "green" : "red"}>
                {checked ? (checked.passed ? w().passed : w().notPassed) : isUnderWay ? w().running : w().notRun}
              </span>
              {checked && isEarlier && <span class="tag">{w().lastTime}</span>}
            </>
          }
        >
          <Code text={[commands, checked?.output.trim()].filter(Boolean).join("\n\n")} />
          {ticket.new_tests?.commit === ticket.commit && ticket.new_tests.fail_without_source && (
            <ul class="observed">
              <Tests of={ticket.new_tests} />
            </ul>
          )}
        </Part>
      )}
      {verdict && (
        <Part
          title={
            <>
              {w().verdict} <span class={VERDICT_TONES[verdict.ruling]}>{w().rulings[verdict.ruling]}</span>
            </>
          }
        >
          {verdict.flags.map((text) => (
            <Warning text={text} />
          ))}
          {verdict.findings
            .filter((finding) => !ticket.need?.text.includes(finding))
            .map((finding) => (
              <p class="verbatim">{reveal(finding)}</p>
            ))}
          {verdict.evidence && <p class="verbatim soft">{reveal(verdict.evidence)}</p>}
          <p class="small muted">
            {reveal(verdict.judge === "user" ? w().speakers.user : verdict.judge)} · {code(short(verdict.commit))}{" "}
            {verdict.commit !== ticket.commit && <span class="tag">{w().earlier}</span>}
          </p>
        </Part>
      )}
    </>
  );
}
