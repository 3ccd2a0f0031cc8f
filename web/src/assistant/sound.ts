// The page's one audio context. It runs only while something uses it.
let context: AudioContext | undefined;
let resumed = Promise.resolve();
const meters = new Set<AnalyserNode>();
const samples = new Float32Array(1024);
let reported = { level: 0, at: 0 };

const REPORT_LASTS_MS = 300;
const LINGER_MS = 500;

/** A browser lets sound start only from a press, so each press that may lead to some calls this. */
export function allowSound(): void {
  closeMeter(openMeter());
}

export function openMeter(): AnalyserNode {
  context ??= new AudioContext();
  resumed = context.resume();
  const meter = new AnalyserNode(context, { fftSize: samples.length });
  meters.add(meter);
  return meter;
}

export function closeMeter(meter: AnalyserNode): void {
  meter.disconnect();
  meters.delete(meter);
  setTimeout(rest, LINGER_MS);
}

/** A suspend that overtakes a resume can be lost, so each waits for the other. */
async function rest(): Promise<void> {
  await resumed;
  if (meters.size || !context) return;
  await context.suspend();
  if (meters.size) resumed = context.resume();
}

/** For the machine's own microphone and speaker. */
export const reportLevel = (level: number) => void (reported = { level, at: performance.now() });

/** From 0 to 1. */
export function loudness(): number {
  let level = performance.now() - reported.at < REPORT_LASTS_MS ? reported.level : 0;
  for (const meter of meters) {
    meter.getFloatTimeDomainData(samples);
    const power = samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length;
    level = Math.max(level, Math.min(power ** 0.25 * 2, 1));
  }
  return level;
}

export const fromBase64 = (text: string) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
