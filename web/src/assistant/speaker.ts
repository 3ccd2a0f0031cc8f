// Plays an answer's sentences in order. The next is rendered while one is heard.
import { signal } from "@preact/signals";
import { call } from "../api/client";
import { explain, toast } from "../ui/toasts";
import { closeMeter, fromBase64, openMeter } from "./sound";
import { w } from "./words";

const MOST_CHARACTERS = 5000;
const RATE = 48_000;
// For the next sentence to be rendered in.
const SPARE_SECONDS = 3;
const MOST_SECONDS = 600;

export const speaking = signal(false);
/** Sentences that are being rendered or heard, or wait for that. */
export const unspoken = signal(0);

let stop = new AbortController();
let rendering: Promise<AudioBuffer | undefined> = Promise.resolve(undefined);
let playing: Promise<unknown> = Promise.resolve();
let telling: Promise<unknown> = Promise.resolve();
let hasFloor = false;

/** It resolves when nobody else talks. In order, so that the end never overtakes the start. */
function tellDaemon(seconds: number, text = ""): Promise<unknown> {
  if (!seconds && !hasFloor) return telling;
  hasFloor = seconds > 0;
  const told = { seconds: Math.min(seconds, MOST_SECONDS), text: text.slice(0, MOST_CHARACTERS) };
  return (telling = telling.then(() => call("voice.playing", told)).catch(() => {}));
}

export function speak(text: string, voice?: string): void {
  const stopped = stop.signal;
  const sound = (rendering = rendering.then(() => (stopped.aborted ? undefined : render(text, stopped, voice))));
  unspoken.value++;
  playing = playing.then(async () => {
    const buffer = await sound;
    if (buffer && !stopped.aborted) await tellDaemon(buffer.duration + SPARE_SECONDS, text);
    if (buffer && !stopped.aborted) await play(buffer, stopped);
    if (stopped.aborted || --unspoken.value) return;
    speaking.value = false;
    void tellDaemon(0);
  });
}

export function hush(): void {
  stop.abort();
  stop = new AbortController();
  playing = Promise.resolve();
  speaking.value = false;
  unspoken.value = 0;
  void tellDaemon(0);
}

async function render(text: string, stopped: AbortSignal, voice?: string): Promise<AudioBuffer | undefined> {
  try {
    const { wav } = await call("voice.render", { text: text.slice(0, MOST_CHARACTERS), voice });
    // A sentence of code alone has no sound.
    return await new OfflineAudioContext(1, 1, RATE).decodeAudioData(fromBase64(wav).buffer).catch(() => undefined);
  } catch (error) {
    if (!stopped.aborted) toast(`${w().notSpoken} ${explain(error)}`, "error");
    return undefined;
  }
}

async function play(buffer: AudioBuffer, stopped: AbortSignal): Promise<void> {
  const meter = openMeter();
  const source = new AudioBufferSourceNode(meter.context, { buffer });
  source.connect(meter).connect(meter.context.destination);
  speaking.value = true;
  await new Promise((resolve) => {
    source.onended = stopped.onabort = resolve;
    source.start();
  });
  source.stop();
  closeMeter(meter);
}
