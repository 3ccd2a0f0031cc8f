import { call } from "../api/client";
import type { PushSubscription } from "../api/generated";
import { w } from "./words";

export const canPush = () => "PushManager" in window && "serviceWorker" in navigator;

export async function setPush(on: boolean): Promise<void> {
  // Asked first, as Safari asks only straight after a tap.
  if (on && (await Notification.requestPermission()) !== "granted") throw new Error(w().pushRefused);
  const { pushManager } = await navigator.serviceWorker.ready;
  // An old one may be for another key, or be one that the push service has dropped.
  await (await pushManager.getSubscription())?.unsubscribe();
  const made =
    on &&
    (await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: await call("phone.push_key", {}) }));
  await call("phone.subscribe", { subscription: made ? (made.toJSON() as unknown as PushSubscription) : null });
}
