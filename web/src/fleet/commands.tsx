// What the user can do to a ticket. Each dialog keeps the commit or the request that was on screen when it opened.
import {
  Ban,
  Check,
  CircleOff,
  MessageSquare,
  Pause,
  PencilLine,
  Play,
  Reply,
  RotateCcw,
  SquareTerminal,
  Undo2,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import { call } from "../api/client";
import type { Need, Ticket } from "../api/generated";
import { t } from "../i18n";
import { w as runWords } from "../runs/words";
import { Code } from "../text/Code";
import { reveal } from "../text/reveal";
import { ask, numberOf } from "../ui/ask";
import { confirm, Confirm } from "../ui/confirm";
import { Warning, type Offered } from "../ui/Detail";
import { dialog } from "../ui/Dialog";
import { go } from "../ui/route";
import { shownEntry } from "../ui/Split";
import { toast } from "../ui/toasts";
import { hasEnded, Headline, short } from "./facts";
import { tickets } from "./state";
import { w as ticketWords } from "./ticket/words";
import { w } from "./words";

const CHANGE_OF_FOLDER = /^cd .+? \|\| exit; /;

export function askForText(
  title: string,
  label: string,
  intro: ComponentChildren,
  send: (text: string) => Promise<unknown>,
  submitTitle = t().send,
): void {
  ask({
    title,
    about: shownEntry(),
    submitTitle,
    intro: <p class="verbatim soft">{intro}</p>,
    fields: { text: { label, kind: "lines", required: true } },
    work: ({ text }) => send(text),
  });
}

export function retry(ticket: Ticket): void {
  const { id, repository, subfolder } = ticket;
  // A check that was typed in a subfolder is shown as it was typed, and its correction runs there too.
  const check = (subfolder ? ticket.check?.replace(CHANGE_OF_FOLDER, "") : ticket.check) ?? "";
  const isInSubfolder = !!ticket.check && check !== ticket.check;
  ask({
    title: w().retry,
    about: id,
    submitTitle: w().retry,
    intro: (
      <>
        <Headline ticket={ticket} />
        <p class="soft">{reveal(w().retryHelp(ticket.title))}</p>
      </>
    ),
    fields: {
      check: {
        label: isInSubfolder ? w().checkIn(subfolder) : runWords().check,
        kind: check.includes("\n") ? "lines" : undefined,
        value: check,
        hint: ticket.rules.check ? `${w().projectCheck}: ${ticket.rules.check}` : undefined,
        required: !!check,
      },
      budget: { label: runWords().budgetField, kind: "number", value: String(ticket.budget_usd), half: true },
      target: { label: w().target, value: ticket.target, required: true, half: true },
      fixes: { label: w().fixes, kind: "tick", value: ticket.fixes_target ? "yes" : "", fixed: ticket.fixes_target },
    },
    work: (given) =>
      call("fleet.retry", {
        id,
        budget_usd: numberOf(given.budget),
        check: given.check === check ? undefined : given.check,
        folder: isInSubfolder ? `${repository}/${subfolder}` : undefined,
        target: given.target === ticket.target ? undefined : given.target,
        fixes_target: !!given.fixes,
      }),
  });
}

/** `shown` is the commit whose diff has been loaded. */
export function commandsOf(ticket: Ticket, shown: string | null | undefined): (Offered | false)[] {
  const { id, state } = ticket;
  const need = ticket.need ?? ticket.deferred;
  const open = state !== "merged" && state !== "cancelled";
  return [
    ...(need && need.kind !== "verdict" ? answers(ticket, need) : open ? rulings(ticket, shown) : []),
    (state === "parked" || state === "cancelled" || !!ticket.hold || ticket.needs_user) && {
      title: w().retry,
      keys: ["r"],
      icon: RotateCcw,
      look: (state === "parked" && !need) || ticket.needs_user ? "primary" : undefined,
      run: () => retry(ticket),
    },
    !hasEnded(ticket) &&
      (ticket.paused
        ? {
            title: ticket.taken_over ? ticketWords().handBack : runWords().carryOn,
            look: ticket.taken_over ? "primary" : undefined,
            keys: ["p"],
            icon: Play,
            run: () => call("fleet.continue", { id }),
          }
        : { title: runWords().pause, keys: ["p"], icon: Pause, run: () => call("fleet.pause", { id }) }),
    open && {
      title: w().message,
      keys: ["m"],
      icon: MessageSquare,
      run: () =>
        askForText(w().message, w().messageField, w().messageHelp, (text) => call("fleet.message", { id, text })),
    },
    open && {
      title: w().retask,
      keys: ["e"],
      icon: PencilLine,
      run: () => askForText(w().retask, w().scope, w().retaskHelp, (text) => call("fleet.retask", { id, text })),
    },
    open &&
      !!ticket.run && {
        title: ticketWords().takeOver,
        keys: ["o"],
        icon: SquareTerminal,
        run: async () => toast((await call("fleet.take_over", { id })).message, "hint"),
      },
    state === "merged" && {
      title: ticketWords().revertAsk,
      icon: Undo2,
      run: () =>
        confirm(
          ticketWords().revert,
          reveal(ticketWords().revertHelp(ticket.title, ticket.target)),
          ticketWords().revert,
          async () => go("fleet", tickets.add(await call("fleet.revert", { id }))),
        ),
    },
    open && {
      title: w().cancel,
      keys: ["x"],
      icon: CircleOff,
      label: t().cancel,
      look: "quiet square",
      run: () =>
        confirm(w().cancel, reveal(w().cancelHelp(ticket.title)), w().cancel, () => call("fleet.cancel", { id })),
    },
  ];
}

export function answers({ id, title }: Ticket, need: Need): Offered[] {
  if (need.kind === "question") {
    const run = () =>
      askForText(title, w().answer, reveal(need.text), (text) => call("fleet.answer", { id, key: need.key, text }));
    return [{ title: w().answerAsk, keys: ["a"], icon: Reply, look: "primary", run }];
  }
  const grant = () =>
    ask({
      title: w().grantTitle(need.arm!),
      about: `${id} ${need.key}`,
      submitTitle: w().grant,
      intro: <Code text={need.command} />,
      fields: {
        shape: { label: w().shape, value: need.command, required: true },
        minutes: { label: w().minutes, kind: "number", value: "30", half: true },
        uses: { label: w().uses, kind: "number", value: "1", half: true },
      },
      work: ({ shape, minutes, uses }) =>
        call("fleet.grant", { id, key: need.key, shape, minutes: numberOf(minutes), uses: numberOf(uses) }),
    });
  const refuse = () =>
    askForText(
      w().refuse,
      w().why,
      reveal(need.command),
      (text) => call("fleet.refuse", { id, key: need.key, text }),
      w().refuse,
    );
  return [
    { title: w().grantAsk, keys: ["a"], icon: Check, look: "primary", run: grant },
    { title: w().refuseAsk, keys: ["d"], icon: Ban, run: refuse },
  ];
}

function rulings(ticket: Ticket, shown: string | null | undefined): Offered[] {
  const { id, commit, state, verdict } = ticket;
  if (
    ticket.taken_over ||
    !commit ||
    !ticket.files.length ||
    state === "working" ||
    (ticket.job && state !== "judging")
  )
    return [];
  const approve = () =>
    (dialog.value = (
      <Confirm
        title={w().approveTitle(short(commit))}
        submitTitle={w().approve}
        work={() => call("fleet.approve", { id, commit })}
      >
        <b>{reveal(ticket.title)}</b>
        {ticket.concerns.map((text) => (
          <Warning text={text} />
        ))}
        {verdict?.commit === commit && verdict.flags.map((text) => <Warning text={text} />)}
        <p class="soft">{w().approveHelp}</p>
      </Confirm>
    ));
  const reject = () =>
    askForText(
      w().rejectTitle(short(commit)),
      w().findings,
      reveal(ticket.title),
      (findings) => call("fleet.reject", { id, commit, findings }),
      w().reject,
    );
  const paused = shown !== commit;
  return [
    {
      title: w().approveAsk,
      keys: ["a"],
      icon: Check,
      look: ticket.need ? "primary" : undefined,
      paused,
      run: approve,
    },
    { title: w().rejectAsk, keys: ["d"], icon: Ban, paused, run: reject },
  ];
}
