import { useEffect, useRef } from "preact/hooks";
import type { OrbitImage, ScreenLook } from "../api/generated";
import { useAction } from "../api/useAction";
import { theme } from "../shell/preferences";
import { release } from "./microphone";
import { paint, type Colour, type Frame } from "./paint";
import { allowSound, loudness } from "./sound";
import { isResting, type Phase } from "./state";
import { w } from "./words";

const COLOURS: Record<Phase, string> = {
  idle: "#716cf5",
  dormant: "#4f86e8",
  opening: "#4f86e8",
  listening: "#12b5dc",
  thinking: "#ee9d1c",
  tooling: "#b05cf5",
  speaking: "#1cbf7a",
};
const SETTLE_MS = 1800;
const FRAME_MS = 30;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");
const darkness = matchMedia("(prefers-color-scheme: dark)");

export const colourOf = (look: ScreenLook, phase: Phase) => look.colour ?? COLOURS[phase];
const channels = (hex: string) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)) as Colour;

/** It moves while something happens, and then comes to rest: an idle or hidden page draws nothing. */
export function Orb({ look, phase, talk }: { look: ScreenLook; phase: Phase; talk: () => void }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const shown = useRef({ colour: channels(colourOf(look, phase)), scale: look.scale, turn: 0.6, level: 0, effort: 0 });

  useEffect(() => {
    const element = canvas.current!;
    const target = channels(colourOf(look, phase));
    const effort = Number(phase === "thinking" || phase === "tooling");
    const began = performance.now();
    let last = began - FRAME_MS;
    let request = 0;

    function step() {
      const time = performance.now();
      const pace = stillness.matches ? 0 : isResting(phase) ? Math.max(1 - (time - began) / SETTLE_MS, 0) : 1;
      if (pace) request = requestAnimationFrame(step);
      if (pace && time - last < FRAME_MS) return;
      const seconds = Math.min(time - last, 100) / 1000;
      const ease = (from: number, to: number, rate = 6) => (pace ? to + (from - to) * Math.exp(-seconds * rate) : to);
      const now = shown.current;
      last = time;
      now.colour = now.colour.map((part, at) => ease(part, target[at]!)) as Colour;
      now.scale = ease(now.scale, look.scale);
      now.effort = ease(now.effort, effort);
      now.level = ease(now.level, pace && loudness(), 16);
      now.turn += seconds * pace * look.spin * (0.45 + now.effort * 1.1);
      const dark = !!look.background || (theme.value === "system" ? darkness.matches : theme.value === "dark");
      draw(element, now.scale, { ...look, ...now, dark });
    }
    function restart() {
      cancelAnimationFrame(request);
      last = performance.now() - FRAME_MS;
      step();
    }
    const sizes = new ResizeObserver(restart);
    sizes.observe(element);
    for (const query of [stillness, darkness]) query.addEventListener("change", restart);
    return () => {
      cancelAnimationFrame(request);
      sizes.disconnect();
      for (const query of [stillness, darkness]) query.removeEventListener("change", restart);
    };
  }, [look, phase, theme.value]);

  function hold(event: PointerEvent) {
    if (event.button) return;
    (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
    talk();
  }
  function letGo() {
    allowSound(); // a touch counts as a press only when it ends
    release();
  }
  return (
    <div class="orb">
      <canvas ref={canvas} aria-hidden="true" />
      {look.orbit.map((image, at) => (
        <Satellite key={image.id} image={image} place={at / look.orbit.length} />
      ))}
      <button
        type="button"
        aria-label={w().talk}
        aria-pressed={phase === "listening"}
        onPointerDown={hold}
        onPointerUp={letGo}
        onPointerCancel={release}
        onContextMenu={(event) => event.preventDefault()}
      />
    </div>
  );
}

function draw(canvas: HTMLCanvasElement, scale: number, frame: Omit<Frame, "radius">): void {
  const { clientWidth: width, clientHeight: height } = canvas;
  const density = Math.min(devicePixelRatio, 2);
  const [across, down] = [Math.round(width * density), Math.round(height * density)];
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d")!;
  pen.setTransform(density, 0, 0, density, across / 2, down / 2);
  pen.clearRect(-width / 2, -height / 2, width, height);
  // Even the largest has to fit.
  const radius = Math.min(width, height, 560) * 0.26 * (scale > 1 ? scale ** 0.55 : scale);
  paint(pen, { ...frame, radius });
  canvas.parentElement!.style.setProperty("--turn", `${frame.turn / 2}rad`);
}

function Satellite({ image: { id, name }, place }: { image: OrbitImage; place: number }) {
  const { result } = useAction("screen.image", { id });
  if (!result) return null;
  return <img src={`data:${result.mime};base64,${result.data}`} alt={name} style={{ "--place": `${place}turn` }} />;
}
