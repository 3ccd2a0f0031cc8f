// Plays an answer's sentences in order. The next is rendered while one is heard.
import { signal } from "@preact/signals";
import { call } from "../api/client";
import { explain, toast } from "../ui/toasts";
import { closeMeter, fromBase64, openMeter } from "./sound";
import { w } from "./words";

const MOST_CHARACTERS = 5000;
const RATE = 48_000;

export const speaking = signal(false);
/** Sentences that are being rendered or heard, or wait for that. */
export const unspoken = signal(0);

let stop = new AbortController();
let rendering: Promise<AudioBuffer | undefined> = Promise.resolve(undefined);
let playing: Promise<unknown> = Promise.resolve();

export function speak(text: string): void {
  const stopped = stop.signal;
  const sound = (rendering = rendering.then(() => (stopped.aborted ? undefined : render(text, stopped))));
  unspoken.value++;
  playing = playing.then(async () => {
    const buffer = await sound;
    if (buffer && !stopped.aborted) await play(buffer, stopped);
    if (!stopped.aborted && !--unspoken.value) speaking.value = false;
  });
}

export function hush(): void {
  stop.abort();
  stop = new AbortController();
  playing = Promise.resolve();
  speaking.value = false;
  unspoken.value = 0;
}

async function render(text: string, stopped: AbortSignal): Promise<AudioBuffer | undefined> {
  try {
    const { wav } = await call("voice.render", { text: text.slice(0, MOST_CHARACTERS) });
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
