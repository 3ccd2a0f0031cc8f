import { useEffect, useState } from "preact/hooks";
import { call } from "../api/client";
import { live } from "../api/live";
import { onEvent } from "../api/state";

export const tickets = live(
  () => call("fleet.list", {}),
  (event) => event.type === "ticket.changed" && event.ticket,
);
export const chiefs = live(
  () => call("chief.list", {}),
  (event) => event.type === "chief.changed" && event.chief,
);

/** Counts the messages to and from a ticket or a chief. It serves as a `revision`. */
export function usePostCount(id: string): number {
  const [count, setCount] = useState(0);
  useEffect(
    () =>
      onEvent(
        (event) =>
          event.type === "fleet.posted" &&
          [event.post.sender, event.post.recipient].includes(id) &&
          setCount((count) => count + 1),
      ),
    [id],
  );
  return count;
}
