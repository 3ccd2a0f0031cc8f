// Commands that steer a session.
import { window } from "vscode";
import { call } from "../daemon";
import { oneLine } from "../text";
import type { Session } from "../types";
import { sessionRows } from "../views/sessions";
import type { Target } from "../views/tree";
import { given, pick } from "./asking";

export const sessionCommands = {
  jump: async (target: Target) => call("sessions.jump", { session: (await sessionOf(target)).id }),

  async reply(target: Target) {
    const { id, project, title } = await sessionOf(target);
    const asked = { title: oneLine(`Reply to ${project}: ${title ?? id}`), ignoreFocusOut: true };
    const text = given(await window.showInputBox(asked));
    if (!text.trim()) return;
    const outcome = await call("sessions.reply", { session: id, text });
    void window.showInformationMessage(`Your reply was ${outcome}.`);
  },
};

async function sessionOf(target: Target): Promise<Session> {
  return target.session ?? (await pick(sessionRows(), "Sessions", "There are no sessions.")).session!;
}
