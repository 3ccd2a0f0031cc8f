// The forms that bring work to the fleet.
import { call } from "../api/client";
import type { Ticket } from "../api/generated";
import { t } from "../i18n";
import { budgetField, checkField, folderField, laneField, rememberCheck, useLaneOptions } from "../runs/facts";
import { trustQuestion } from "../runs/trust";
import { ask, listOf, numberOf } from "../ui/ask";
import { go } from "../ui/route";
import { toast } from "../ui/toasts";
import { chiefs, tickets } from "./state";
import { TicketChoice } from "./TicketChoice";
import { w as ticketWords } from "./ticket/words";
import { w } from "./words";

const termFields = (folder?: string) => ({
  repository: { ...folderField(w().repository, folder), half: true },
  target: { label: w().target, hint: w().targetHint, half: true },
  check: { ...checkField("repository"), hint: w().checkHint },
  lane: laneField(true),
  budget: budgetField(),
});

const termsOf = (given: Record<keyof ReturnType<typeof termFields>, string>) => ({
  repository: given.repository,
  target: given.target || null,
  check: given.check || null,
  lane: given.lane || null,
  budget_usd: numberOf(given.budget),
});

async function askForTrust({ repository, target, check }: Record<"repository" | "target" | "check", string>) {
  rememberCheck(repository, check);
  const found = await call("fleet.survey", { repository, target: target || null });
  if (found.trusted) return undefined;
  return trustQuestion(await call("projects.get", { project: found.repository }), found);
}

const OtherLanes = () => useLaneOptions(ticketWords().noOtherLane);

const tellOf = (added: Ticket[]) => toast(w().added(added.length));

export const addTicket = (folder?: string) =>
  ask({
    title: w().add,
    submitTitle: w().addSubmit,
    fields: {
      text: { label: w().brief, kind: "lines", hint: w().briefHint, required: true },
      ...termFields(folder),
      rival: { label: ticketWords().compareWith, Options: OtherLanes },
      after: { label: w().after, Control: TicketChoice },
      fixes: { label: w().fixes, kind: "tick" },
      review: { label: ticketWords().holdForReview, kind: "tick" },
    },
    askFirst: askForTrust,
    async work(given) {
      const own = { text: given.text, after: listOf(given.after), fixes_target: !!given.fixes };
      const review = { review: !!given.review, also_on: given.rival ? [given.rival] : [] };
      go("fleet", tickets.add(await call("fleet.add", { ...own, ...review, ...termsOf(given) })));
    },
  });

export const addTodos = (folder?: string) =>
  ask({
    title: w().addTodos,
    submitTitle: w().addSubmit,
    fields: termFields(folder),
    askFirst: askForTrust,
    work: (given) => call("fleet.add_todos", termsOf(given)).then(tellOf),
  });

export const addIssues = (folder?: string) =>
  ask({
    title: w().addIssues,
    submitTitle: w().addSubmit,
    fields: { label: { label: w().issueLabel, required: true }, ...termFields(folder) },
    askFirst: askForTrust,
    work: (given) => call("fleet.add_issues", { label: given.label, ...termsOf(given) }).then(tellOf),
  });

export const startChief = (folder?: string) =>
  ask({
    title: w().newChief,
    submitTitle: t().start,
    fields: { goal: { label: w().goal, kind: "lines", required: true }, ...termFields(folder) },
    askFirst: askForTrust,
    work: async (given) => go("chief", chiefs.add(await call("chief.start", { goal: given.goal, ...termsOf(given) }))),
  });
