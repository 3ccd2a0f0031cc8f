// What the user has typed and not yet sent. It is kept in this browser, so it outlasts a reload and the daemon.
import { stored } from "./stored";

const KEPT = 100;

/** Opens a list of drafts, and returns a function that finds one by name. Setting it to `undefined` discards it. */
export function draftsIn(list: string) {
  const drafts = stored<[name: string, draft: unknown][]>(list, []);
  return <Draft>(name: string) => ({
    get value() {
      return drafts.value.find(([each]) => each === name)?.[1] as Draft | undefined;
    },
    set value(draft: Draft | undefined) {
      const others = drafts.peek().filter(([each]) => each !== name);
      drafts.value = draft === undefined ? others : [...others.slice(1 - KEPT), [name, draft]];
    },
  });
}

export const draftNamed = draftsIn("forms");
