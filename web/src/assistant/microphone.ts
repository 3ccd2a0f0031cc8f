// Hold to talk. The browser's microphone is open only while the key or the orb is held.
import { signal } from "@preact/signals";
import { call } from "../api/client";
import { attempt, explain, toast } from "../ui/toasts";
import { closeMeter, openMeter, toBase64 } from "./sound";
import { hush } from "./speaker";
import { w } from "./words";

const RATE = 16_000;
// More would not fit in a request.
const MOST_SECONDS = 45;
const TAP_MS = 250;

type Ending = "released" | "cancelled" | "too long";

export const microphone = signal<"opening" | "listening" | null>(null);
export const transcribing = signal(0);

let end: ((how: Ending) => void) | undefined;
let cancellations = 0;
let telling: Promise<unknown> = Promise.resolve();

/** In order, so that the end never overtakes the start. */
const tellDaemon = (seconds: number) =>
  (telling = telling.then(() => call("voice.talking", { seconds })).catch(() => {}));

export const release = () => end?.("released");

export function cancelTalking(): void {
  cancellations++;
  end?.("cancelled");
}

/** `heard` gets the words, and whether the user had finished. */
export function press(heard: (text: string, whole: boolean) => unknown): void {
  if (end) return;
  hush();
  const before = cancellations;
  void attempt(async () => {
    const taken = await record();
    if (!taken) return;
    transcribing.value++;
    try {
      const { text } = await call("voice.transcribe", { audio: await pcmOf(taken.sound), rate: RATE });
      await telling;
      if (cancellations !== before) return;
      if (!text) return toast(w().nothingHeard, "hint");
      if (!taken.whole) toast(w().tooLong(MOST_SECONDS), "hint");
      await heard(text, taken.whole);
    } finally {
      transcribing.value--;
    }
  });
}

async function record(): Promise<{ sound: Blob; whole: boolean } | undefined> {
  let ending = undefined as Ending | undefined;
  const ended = new Promise<void>((resolve) => (end = (how) => resolve(void (ending ??= how))));
  const meter = openMeter();
  let stream: MediaStream | undefined;
  let timer: number | undefined;
  microphone.value = "opening";
  void tellDaemon(MOST_SECONDS + 15);
  try {
    stream = await openMicrophone();
    if (ending) return undefined;
    (meter.context as AudioContext).createMediaStreamSource(stream).connect(meter);
    const recorder = new MediaRecorder(stream);
    const recorded = new Promise<Blob>((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
    recorder.start();
    const began = performance.now();
    microphone.value = "listening";
    timer = setTimeout(() => end?.("too long"), MOST_SECONDS * 1000);
    await ended;
    recorder.stop();
    if (ending === "cancelled" || performance.now() - began < TAP_MS) return undefined;
    return { sound: await recorded, whole: ending === "released" };
  } finally {
    clearTimeout(timer);
    stream?.getTracks().forEach((track) => track.stop());
    closeMeter(meter);
    end = undefined;
    microphone.value = null;
    void tellDaemon(0);
  }
}

async function openMicrophone(): Promise<MediaStream> {
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: true });
  } catch (error) {
    const { refused, absent, failed } = w().microphone;
    const known = { NotAllowedError: refused, NotFoundError: absent }[(error as Error).name];
    throw new Error(known ?? `${failed} ${error instanceof Error ? error.message : explain(error)}`);
  }
}

async function pcmOf(sound: Blob): Promise<string> {
  const decoded = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await sound.arrayBuffer());
  const samples = decoded.getChannelData(0).subarray(0, MOST_SECONDS * RATE);
  return toBase64(new Uint8Array(Int16Array.from(samples, (each) => Math.max(-1, Math.min(each, 1)) * 0x7fff).buffer));
}
