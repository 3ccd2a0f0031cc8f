// Moving through the diff that is on screen from the keyboard.
const all = (selector: string) => [...document.querySelectorAll<HTMLElement>(`.review ${selector}`)];
const top = () => all(".scroll")[0]!.getBoundingClientRect().top;
const HEADING_PIXELS = 38;

/** The position of the file that holds the focus, or else of the first one in sight. */
export function currentFile(): number {
  const files = all(".file");
  const inSight = (file: Element) => file.getBoundingClientRect().bottom > top() + 1;
  const focused = files.findIndex((file) => file.contains(document.activeElement) && inSight(file));
  return focused < 0 ? files.findIndex(inSight) : focused;
}

export function showFile(position: number): void {
  const file = all(".file")[position];
  if (!file) return;
  file.tabIndex = -1;
  file.scrollIntoView();
  file.focus({ preventScroll: true });
}

/** Moves the focus to the next line's number, where Enter starts a comment. */
export function stepLine(step: number): void {
  const numbers = all(".numbers");
  const focused = document.activeElement as HTMLElement;
  const at = numbers.indexOf(focused);
  const within = focused.matches(".file") ? focused.querySelector<HTMLElement>(".numbers") : null;
  const first = within ?? numbers.find((each) => each.getBoundingClientRect().top >= top() + HEADING_PIXELS);
  const next = at < 0 ? first : numbers[at + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}
