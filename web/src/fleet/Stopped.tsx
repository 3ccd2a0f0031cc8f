import { OctagonPause } from "lucide-preact";
import { call } from "../api/client";
import { useAction, useEventCount } from "../api/useAction";
import { Actions } from "../ui/Detail";
import { w } from "./words";

export const useStopped = () =>
  useAction("fleet.status", {}, useEventCount("fleet.switched", "snapshot")).result?.stopped;

/** Says that nothing of the fleet's will happen, with the way to let it go on. */
export const Stopped = () => (
  <p class="callout amber">
    <OctagonPause /> <span class="grow">{w().stopped}</span>
    <Actions offered={[{ title: w().startAll, keys: ["shift+s"], run: () => call("fleet.start", {}) }]} />
  </p>
);
