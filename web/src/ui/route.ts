// The address is `#/PAGE` or `#/PAGE/ID`, and after a `?` whatever else the page's view depends on.
import { signal } from "@preact/signals";

type View = Record<string, string | null | undefined>;
type How = "pushState" | "replaceState";

function read() {
  const [path = "", ...query] = location.hash.split("?");
  const [, page = "", id = ""] = path.split("/");
  const view: Partial<Record<string, string>> = Object.fromEntries(new URLSearchParams(query.join("?")));
  try {
    return { page, id: decodeURIComponent(id), view };
  } catch {
    return { page, id: "", view };
  }
}

export const route = signal(read());
addEventListener("hashchange", () => (route.value = read()));

/** A link within the page that is open keeps its view, unless it is given another. Empty values are left out. */
export function href(page: string, id?: string, view?: View): string {
  const kept = view ?? (page === route.value.page ? route.value.view : {});
  const query = new URLSearchParams(Object.entries(kept).filter((entry): entry is [string, string] => !!entry[1]));
  return `#/${page}${id ? `/${encodeURIComponent(id)}` : ""}${query.size ? `?${query}` : ""}`;
}

export function go(page: string, id?: string, how: How = "pushState", view?: View): void {
  history[how](null, "", href(page, id, view));
  route.value = read();
}

/** Changes part of the open page's view. Back undoes a change that was pushed. */
export function setView(changes: View, how: How = "pushState"): void {
  const { page, id, view } = route.value;
  go(page, id, how, { ...view, ...changes });
}

/** The value that the address gives this part of the view, if it is one of the keys of `choices`. */
export function viewOf<Choice extends string>(
  name: string,
  choices: Record<Choice, unknown>,
  usual: NoInfer<Choice>,
): Choice {
  const value = route.value.view[name];
  return value && Object.hasOwn(choices, value) ? (value as Choice) : usual;
}
