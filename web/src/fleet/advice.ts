// The fleet's texts are also read in a terminal, so they name commands. The panel names its own controls instead.
import { t } from "../i18n";

/** A quoted command, with the verb before it if there is one. */
const COMMAND = /(run )?[`']jarvis (shift|fleet [\w-]+)((?: [\w.-]+)*)[`']/g;

function controlFor(command: string, words: string[]): string | undefined {
  const option = words.find((word) => word.startsWith("--")) ?? "";
  const retry = `“${t().retryTicket.replace("…", "")}”`;
  const controls: Record<string, string> = {
    "fleet retry": retry,
    "fleet retry --budget": `${retry} with a higher budget`,
    "fleet retry --check": retry,
    "fleet retry --target": retry,
    "fleet retry --fix": `${retry} with its box ticked`,
    "fleet answer": "the ticket's page",
    "fleet show --diff": "the diff on the ticket's page",
    "fleet add --lane": `the form for a new ticket, with the lane ${words.at(-1)}`,
    "fleet add --fix": "the form for a new ticket, with its box ticked",
    "shift --budget": "the form that starts a shift",
  };
  return controls[`${command} ${option}`.trim()];
}

/** Names a control in place of each command in one of the fleet's own texts. Never give it one to be approved. */
export function withControls(text: string): string {
  return text.replace(COMMAND, (quoted, verb: string | undefined, command: string, rest: string) => {
    const control = controlFor(command, rest.split(" "));
    if (!control) return quoted;
    return verb ? `use ${control}` : control;
  });
}
