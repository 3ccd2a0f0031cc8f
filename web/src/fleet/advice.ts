// The fleet's texts are also read in a terminal, so they name commands. The panel names its own controls instead.
import { t } from "../i18n";

/** Rewrites the advice in one of the fleet's own texts. Never give it a command that the user is to approve. */
export function withControls(text: string): string {
  const retry = `“${t().retryTicket.replace("…", "")}”`;
  return text
    .replace(/run [`']jarvis fleet retry [\w.-]+ --budget DOLLARS[`']/g, `press ${retry} and raise the budget`)
    .replace(/run [`']jarvis fleet retry [\w.-]+ --fix[`']/g, `press ${retry} and tick the box`)
    .replace(/with [`']jarvis fleet retry [\w.-]+ --(check COMMAND|target BRANCH)[`']/g, `under ${retry}`)
    .replace(/run [`']jarvis fleet retry [\w.-]+[`']/g, `press ${retry}`)
    .replace(/run [`']jarvis fleet answer [\w.-]+ TEXT[`']/g, "open the ticket")
    .replace(/Read it with [`']jarvis fleet show [\w.-]+ --diff[`']/g, "The ticket has its diff")
    .replace(/from [`']jarvis fleet add --lane ([\w.-]+)[`']/g, "that you add with the lane $1")
    .replace("Give it --budget.", "Give it a budget.")
    .replace("queue a ticket with --fix.", "add a ticket that is marked to mend it.");
}
