// Turns key presses into commands.
import { t } from "../i18n";
import { currentCommands, perform } from "./commands";
import { toast } from "./toasts";

const SEQUENCE_MS = 1200;
const ALONE_MS = 400;
const TEXT_FIELD = "textarea, select, input:not([type=radio], [type=checkbox])";
const HANDLES_ENTER = "button, summary, a:not(.row)";
const HANDLES_ARROWS = "input, [tabindex='0']:not(.row)";
const isMac = /Mac|iPhone|iPad/.test(navigator.userAgent);
const SYMBOLS: Record<string, string> = {
  mod: isMac ? "⌘" : "Ctrl",
  shift: "⇧",
  enter: "↵",
  escape: "Esc",
  backspace: "⌫",
  arrowup: "↑",
  arrowdown: "↓",
};

export const keyLabels = (keys: string) => keys.split(/[+ ]/).map((key) => SYMBOLS[key] ?? key.toUpperCase());

/** Enter, other than the one that picks a word in an input method. */
export const isEnter = (event: KeyboardEvent) => event.key === "Enter" && !event.shiftKey && !event.isComposing;

export function listenToKeys(): void {
  let previous = { name: "", at: 0 };
  let typingIn: Element | null = null;
  let pending: number | undefined;
  let strayAt = -Infinity;
  addEventListener("pointerdown", () => (typingIn = null));
  addEventListener("keydown", (event) => {
    const target = event.target as HTMLElement;
    const name = nameOf(event);
    const typing = target.matches(TEXT_FIELD);
    const chord = name.startsWith("mod+");

    if (pending !== undefined && !event.repeat) {
      clearTimeout(pending);
      pending = undefined;
      strayAt = event.timeStamp;
      toast(t().calledOff, "hint");
      if (name.length === 1) return;
    }

    // A field can vanish in the middle of a sentence, whose other letters must not become shortcuts.
    const finished = name === "escape" || name === "tab" || (name === "enter" && target.matches("input"));
    if (finished) typingIn = null;
    else if (typing) typingIn = target.closest("dialog") ? null : target;
    else if (typingIn?.isConnected === false && !chord) return toast(t().fieldClosed, "hint");

    if (event.defaultPrevented || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
    if (typing && name === "escape") return target.blur();
    if (typing && !chord) return;
    if (name === "enter" && target.matches(HANDLES_ENTER)) return;
    if (name.startsWith("arrow") && target.matches(HANDLES_ARROWS)) return;

    const commands = currentCommands();
    const begins = (first: string) => commands.some(({ keys }) => keys?.some((key) => key.startsWith(`${first} `)));
    const continues = event.timeStamp - previous.at < SEQUENCE_MS && begins(previous.name);
    const pressed = continues ? `${previous.name} ${name}` : name;
    previous = { name: pressed, at: event.timeStamp };
    const command = commands.find(({ keys }) => keys?.includes(pressed));
    const inWord = event.timeStamp - strayAt < ALONE_MS;
    const isStray = command ? command.deliberate && inWord : name.length === 1 && !begins(pressed);
    if (isStray) strayAt = event.timeStamp;
    if (!command || isStray) return;
    event.preventDefault();
    if (event.repeat && !command.repeats) return;
    if (!command.deliberate || command.paused) return perform(command);
    pending = setTimeout(() => {
      pending = undefined;
      perform(command);
    }, ALONE_MS);
  });
}

function nameOf(event: KeyboardEvent): string {
  // In a layout with no Latin letters, a shortcut is the key in that letter's usual place.
  const foreign = /^[^\x00-\x7f]$/.test(event.key) && event.code.startsWith("Key");
  const key = (foreign ? event.code.slice(3) : (event.key ?? "")).toLowerCase();
  const shifted = event.shiftKey && /^[a-z]+$/.test(key);
  return `${event.metaKey || event.ctrlKey ? "mod+" : ""}${shifted ? "shift+" : ""}${key}`;
}
