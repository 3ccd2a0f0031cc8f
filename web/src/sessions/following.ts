import { onEvent, sessionsById } from "../api/state";
import { go, route } from "../ui/route";

const WAIT_MILLISECONDS = 60_000;

/** Starts a session, and selects it when it appears, unless the user has gone elsewhere meanwhile. */
export async function startAndSelect<Result>(start: () => Promise<Result>): Promise<Result> {
  const known = new Set(sessionsById.value.keys());
  const { page } = route.value;
  const stop = onEvent((event) => {
    if (event.type !== "session.changed" || known.has(event.session.id) || event.session.headless) return;
    stop();
    const typing = document.activeElement?.matches(":is(textarea, input):not(dialog *)");
    if (route.value.page === page && !typing) setTimeout(() => go("sessions", event.session.id));
  });
  setTimeout(stop, WAIT_MILLISECONDS);
  try {
    return await start();
  } catch (error) {
    stop();
    throw error;
  }
}
