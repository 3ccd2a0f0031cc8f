import { call } from "../api/client";
import type { ReviewDiff } from "../api/generated";
import { ask } from "../ui/ask";
import { go } from "../ui/route";
import { w } from "./words";

/** Ships the tree that is on screen, and then shows the ticket that checks and merges it. */
export function askToShip(name: string, { target, tree }: ReviewDiff): void {
  ask({
    title: w().shipTo(target!),
    submitTitle: w().ship,
    about: name,
    intro: w().shipHelp,
    fields: { message: { label: w().message, hint: w().firstPrompt }, check: { label: w().check } },
    work: async (given) => go("fleet", (await call("review.ship", { name, tree, ...given })).id),
  });
}
