// What the user has typed and not yet sent. It is kept in this browser, so it outlasts a reload and the daemon.
import { stored } from "./stored";

const KEPT = 100;
const drafts = stored<[name: string, draft: unknown][]>("forms", []);

/** The draft with this name, and a way to replace it. `undefined` discards it. */
export function draftNamed<Draft>(name: string) {
  return {
    get value() {
      return drafts.value.find(([each]) => each === name)?.[1] as Draft | undefined;
    },
    set value(draft: Draft | undefined) {
      const others = drafts.peek().filter(([each]) => each !== name);
      drafts.value = draft === undefined ? others : [...others.slice(1 - KEPT), [name, draft]];
    },
  };
}
