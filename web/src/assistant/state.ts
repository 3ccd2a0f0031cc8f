// The page's copy of the assistant's state. Its events are never stored, so it is read again after a break.
import { computed, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { call, isRemote } from "../api/client";
import { settings } from "../api/followed";
import type {
  AssistantBuild,
  AssistantLink,
  AssistantState,
  Exchange,
  ScreenEffect,
  StreamEvent,
} from "../api/generated";
import { onEvent } from "../api/state";
import { disconnected } from "../api/stream";
import { go, route, setView } from "../ui/route";
import { stored } from "../ui/stored";
import { attempt } from "../ui/toasts";
import { cancelTalking, microphone, transcribing } from "./microphone";
import { allowSound, reportLevel } from "./sound";
import { hush, speak, speaking, unspoken } from "./speaker";

const KEPT_TURNS = 100;

export type Turn = Pick<Exchange, "id" | "heard" | "answer" | "failed"> & { at?: number };

export const assistant = signal<AssistantState | null>(null);
export const turns = signal<Turn[]>([]);
/** The links and buttons under each turn's answer, by its id. */
export const links = signal<Partial<Record<string, AssistantLink[]>>>({});
export const tool = signal<string | null>(null);
export const liveWords = signal("");
export const effect = signal<ScreenEffect | null>(null);
export const dismissedBuild = signal("");
export const project = stored("assistant.project", "");
export const aloud = stored("assistant.aloud", true);
export const silenced = computed(() => {
  const values = settings.value?.values;
  return !!(values?.voice?.speech?.muted || values?.alerts?.presenting);
});

export const phase = computed(() => {
  const told = assistant.value?.phase ?? "idle";
  if (microphone.value) return microphone.value;
  if (speaking.value) return "speaking";
  return (transcribing.value || unspoken.value) && told !== "tooling" ? "thinking" : told;
});
export type Phase = typeof phase.value;
export const isResting = (now: Phase) => now === "idle" || now === "dormant";

// With several tabs open, only the one that asked speaks the answer and opens the build.
const ownTurns = new Set<string>();
let awaited: string | undefined;
let ownBuild: string | undefined;

export async function say(words: string, canSpeak: boolean): Promise<void> {
  const utterance = (awaited = words.trim());
  // Only the daemon can tell whether the sound goes to headphones.
  const outlet = settings.value?.values.voice?.speech?.headset_only && !isRemote ? "speaker" : "browser";
  const voice = canSpeak && aloud.value && !silenced.value ? outlet : "none";
  hush();
  if (voice === "browser") allowSound();
  ownTurns.add((await call("assistant.say", { utterance, voice, project: project.value || null, on_page: true })).id);
}

export async function interrupt(): Promise<void> {
  cancelTalking();
  hush();
  await call("assistant.stop", {});
}

/** While the page is on screen. */
export function useAssistant(): void {
  useTalkInAddress();
  useEffect(() => {
    if (disconnected.value) return;
    let meanwhile: StreamEvent[] | undefined;
    async function read() {
      const mine: StreamEvent[] = (meanwhile = []);
      const state = await call("assistant.state", {});
      if (meanwhile !== mine) return;
      meanwhile = undefined;
      assistant.value = mine.reduce(reduced, state);
      if (state.turn && !turns.value.some(({ id }) => id === state.turn?.id)) put(state.turn);
    }
    const reread = () => void (document.hidden || attempt(read));
    void attempt(read);
    document.addEventListener("visibilitychange", reread);
    const stop = onEvent((event) => {
      meanwhile?.push(event);
      react(event);
      if (assistant.value) assistant.value = reduced(assistant.value, event);
    });
    const stopMuting = computed(() => silenced.value || !aloud.value).subscribe((quiet) => quiet && hush());
    return () => {
      document.removeEventListener("visibilitychange", reread);
      for (const undo of [stop, stopMuting, cancelTalking, hush]) undo();
      meanwhile = undefined;
      assistant.value = effect.value = null;
    };
  }, [disconnected.value]);
}

/** The address says when the talk began, so that a reload can read it back from the assistant's memory. */
function useTalkInAddress(): void {
  useEffect(() => {
    let stop: (() => void) | undefined;
    let isOpen = true;
    async function recall() {
      const since = Number(route.peek().view.since);
      if (!since || turns.peek().length) return;
      const { exchanges } = await call("assistant.history", { limit: KEPT_TURNS });
      const isMissing = ({ id, at }: Exchange) => at >= since && !turns.value.some((turn) => turn.id === id);
      turns.value = [...exchanges.filter(isMissing).reverse(), ...turns.value];
    }
    void attempt(recall).then((recalled) => {
      if (!isOpen || !recalled) return;
      stop = computed(() => turns.value.find(({ at }) => at)?.at).subscribe((at) => {
        if (route.peek().page === "assistant") setView({ since: at?.toString() }, "replaceState");
      });
    });
    return () => {
      isOpen = false;
      stop?.();
    };
  }, []);
}

function reduced(state: AssistantState, event: StreamEvent): AssistantState {
  switch (event.type) {
    case "assistant.phase":
      return { ...state, phase: event.phase };
    case "assistant.pending":
      return { ...state, pending: event.pending };
    case "assistant.building":
      return { ...state, building: event.building };
    case "screen.changed":
      return { ...state, look: event.look };
    case "camera.changed":
      return { ...state, camera: event.request };
    default:
      return state;
  }
}

function react(event: StreamEvent): void {
  switch (event.type) {
    case "assistant.phase":
      tool.value = event.tool;
      liveWords.value = "";
      return;
    case "assistant.heard":
      hush();
      if (event.text === awaited) ownTurns.add(event.turn);
      awaited = undefined;
      return put({ id: event.turn, heard: event.text, answer: "", failed: false });
    case "assistant.said": {
      const turn = turns.value.find(({ id }) => id === event.turn);
      put({ id: event.turn, heard: "", failed: false, ...turn, answer: `${turn?.answer ?? ""} ${event.text}`.trim() });
      const wanted = aloud.value && !silenced.value && !microphone.value;
      if (event.voice === "browser" && ownTurns.has(event.turn) && wanted) speak(event.text);
      return;
    }
    case "assistant.linked": {
      const { turn, link } = event;
      const others = links.value[turn]?.filter(({ title }) => title !== link.title) ?? [];
      links.value = { ...links.value, [turn]: [...others, link] };
      if (event.opens && ownTurns.has(turn)) go(link.page, link.id);
      return;
    }
    case "assistant.answered":
      if (turns.value.some(({ id }) => id === event.exchange.id)) put(event.exchange);
      return;
    case "assistant.building":
      return followBuild(event.building);
    case "screen.effect":
      effect.value = event;
      return;
    case "screen.cleared":
      if (event.what !== "panels") turns.value = [];
      if (event.what !== "transcript") dismissedBuild.value = assistant.value?.building?.build.id ?? "";
      return;
    case "voice.level":
      return reportLevel(event.level);
    case "voice.words":
      liveWords.value = event.text;
      return;
    case "voice.hushed":
      return hush();
  }
}

function put(turn: Turn): void {
  const at = turns.value.findIndex(({ id }) => id === turn.id);
  turns.value = at < 0 ? [...turns.value, turn].slice(-KEPT_TURNS) : turns.value.with(at, turn);
}

function followBuild({ build, url }: AssistantBuild): void {
  const isNew = build.id !== assistant.value?.building?.build.id;
  if (isNew && ownTurns.has(turns.value.at(-1)?.id ?? "")) ownBuild = build.id;
  if (!url || ownBuild !== build.id) return;
  ownBuild = undefined;
  // A pop-up blocker may refuse. The build's card has the link too.
  open(url, "_blank", "noopener,noreferrer");
}
