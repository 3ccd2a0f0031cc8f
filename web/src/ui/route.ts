// The address is `#/PAGE` or `#/PAGE/ID`.
import { signal } from "@preact/signals";

function read() {
  const [, page = "", id = ""] = location.hash.split("/");
  try {
    return { page, id: decodeURIComponent(id) };
  } catch {
    return { page, id: "" };
  }
}

export const route = signal(read());
addEventListener("hashchange", () => (route.value = read()));

export const href = (page: string, id?: string) => `#/${page}${id ? `/${encodeURIComponent(id)}` : ""}`;

export function go(page: string, id?: string, how: "pushState" | "replaceState" = "pushState"): void {
  history[how](null, "", href(page, id));
  route.value = read();
}
