// One frame of the orb.
import type { ScreenLook } from "../api/generated";

export type Colour = [red: number, green: number, blue: number];

export interface Frame extends Pick<ScreenLook, "shape" | "glow"> {
  colour: Colour;
  radius: number;
  /** How far it has turned, in radians. */
  turn: number;
  /** Both from 0 to 1: the sound, and how hard Jarvis thinks. */
  level: number;
  effort: number;
  dark: boolean;
}

type Pen = CanvasRenderingContext2D;
type Ink = (alpha: number, whiteness?: number) => string;

const { PI, sin, cos, sqrt, abs } = Math;
const CIRCLE = 2 * PI;
const GOLDEN_ANGLE = PI * (3 - sqrt(5));

/** Around the pen's origin. */
export function paint(pen: Pen, frame: Frame): void {
  const ink: Ink = (alpha, whiteness = 0) =>
    `rgb(${frame.colour.map((part) => part + (255 - part) * whiteness).join(" ")} / ${alpha})`;
  const { radius, level, glow, dark } = frame;
  pen.globalCompositeOperation = "source-over";
  const halo = Math.min((dark ? 0.3 : 0.2) * glow * (1 + level), 1);
  disc(pen, radius * 1.85, 0, [ink(halo), ink(halo * 0.75), ink(halo * 0.3), ink(halo * 0.07), ink(0)]);
  pen.globalCompositeOperation = dark ? "lighter" : "source-over";
  pen.lineCap = "round";
  dial(pen, frame, ink);
  ({ ring, sphere, wire })[frame.shape](pen, frame, ink);
}

function disc(pen: Pen, radius: number, offset: number, stops: string[]): void {
  const fill = pen.createRadialGradient(-offset, -offset * 1.3, 0, 0, 0, radius);
  stops.forEach((stop, at) => fill.addColorStop(at / (stops.length - 1), stop));
  pen.fillStyle = fill;
  pen.beginPath();
  pen.arc(0, 0, radius, 0, CIRCLE);
  pen.fill();
}

function stroke(pen: Pen, style: string, width: number, points: [number, number][]): void {
  pen.strokeStyle = style;
  pen.lineWidth = width;
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
}

const polar = (radius: number, angle: number): [number, number] => [radius * cos(angle), radius * sin(angle)];
const along = <Each>(count: number, each: (fraction: number) => Each) =>
  Array.from({ length: count + 1 }, (_, at) => each(at / count));

/** Ticks that rise with the sound, and arcs that race while Jarvis thinks. */
function dial(pen: Pen, { radius, turn, level, effort }: Frame, ink: Ink): void {
  for (let tick = 0; tick < 120; tick++) {
    const angle = (tick / 120) * CIRCLE;
    const rise = level * abs(sin(angle * 3 + turn * 4) * cos(angle * 5 - turn * 7));
    const length = (tick % 10 ? 0.018 : 0.045) + rise * 0.2;
    const ends = [polar(radius * 1.3, angle), polar(radius * (1.3 + length), angle)];
    stroke(pen, ink((tick % 10 ? 0.3 : 0.6) + rise * 0.6), 1.3, ends);
  }
  for (let arc = 0; arc < 3; arc++) {
    const start = turn * 1.5 + (arc * CIRCLE) / 3;
    const points = along(30, (part) => polar(radius * 1.21, start + part * (0.5 + effort)));
    stroke(pen, ink(0.3 + effort * 0.6), 1 + effort * 1.5, points);
  }
}

function ring(pen: Pen, frame: Frame, ink: Ink): void {
  const { radius, turn, level, dark } = frame;
  for (let strand = 0; strand < 16; strand++) {
    const shift = strand * 0.21;
    const points = along(120, (part) => {
      const angle = part * CIRCLE;
      const slow = sin(angle * 3 + turn * 2 + shift) * cos(angle * 2 - turn * 1.3 + shift * 0.7);
      const quick = sin(angle * 5 - turn * 5 + shift * 1.4);
      return polar(radius * (0.95 + slow * (0.095 + level * 0.08) + quick * level * 0.05), angle);
    });
    stroke(pen, ink(strand % 5 ? 0.26 : 0.7, dark ? strand / 50 : 0), strand % 5 ? 1 : 1.5, points);
  }
  core(pen, frame, ink);
}

/** A dark glass ball, in which lights of neighbouring hues drift. */
function core(pen: Pen, { radius, turn, level, colour }: Frame, ink: Ink): void {
  const size = radius * (0.66 + level * 0.1);
  disc(pen, size * 1.45, 0, [ink(0.6), ink(0.5), ink(0.36), ink(0)]);
  pen.save();
  pen.globalCompositeOperation = "source-over";
  disc(pen, size, 0, [`rgb(${colour.map((part) => part * 0.22).join(" ")})`, ink(1, -0.45)]);
  pen.clip();
  pen.globalCompositeOperation = "screen";
  for (const [at, hue] of [-42, 38, 0, -18].entries()) {
    const light = (alpha: number) => `hsl(${hueOf(colour) + hue} ${saturationOf(colour)}% 60% / ${alpha})`;
    const [x, y] = polar(size * (0.68 + 0.2 * sin(turn * 2 + at * 2)), turn * (at % 2 ? -1.1 : 1.6) + at * 2.3 + 2.6);
    pen.translate(x, y);
    disc(pen, size * (1.05 - at * 0.1 + level * 0.3), 0, [light(0.95), light(0.62), light(0.2), light(0)]);
    pen.translate(-x, -y);
  }
  disc(pen, size, 0, [ink(level * 0.8, 0.9), ink(level * 0.25, 0.6), ink(0)]);
  disc(pen, size, 0, [...Array<string>(10).fill(ink(0, 0.7)), ink(0.06, 0.7), ink(0.2, 0.7), ink(0.7, 0.7)]);
  pen.restore();
}

const hueOf = ([red, green, blue]: Colour) => (Math.atan2(sqrt(3) * (green - blue), 2 * red - green - blue) * 180) / PI;
const saturationOf = (colour: Colour) => Math.min(Math.max(...colour) - Math.min(...colour), 100);

/** A point of a tilted, turning globe, and how near it is, from 0 to 1. */
function onGlobe({ radius, turn, level }: Frame, height: number, angle: number): [number, number, number] {
  const size = radius * (1 + level * 0.13 * sin(height * 7 + turn * 7) * cos(angle * 3));
  const [x, depth] = polar(sqrt(Math.max(1 - height * height, 0)), angle + turn);
  return [x * size, (height * 0.92 + depth * 0.39) * size, (depth * 0.92 - height * 0.39 + 1) / 2];
}

function sphere(pen: Pen, frame: Frame, ink: Ink): void {
  disc(pen, frame.radius, frame.radius * 0.3, [ink(0.4, 0.4), ink(0.15), ink(0.1)]);
  for (let dot = 0; dot < 700; dot++) {
    const [x, y, near] = onGlobe(frame, 1 - (dot + 0.5) / 350, dot * GOLDEN_ANGLE);
    pen.fillStyle = ink(0.12 + near * near * 0.88, frame.dark ? near * 0.3 : 0);
    pen.beginPath();
    pen.arc(x, y, (frame.radius / 110) * (0.6 + near * 1.1), 0, CIRCLE);
    pen.fill();
  }
}

function wire(pen: Pen, frame: Frame, ink: Ink): void {
  const flat = (height: number, angle: number) => onGlobe(frame, height, angle).slice(0, 2) as [number, number];
  for (let line = 0; line < 18; line++) {
    const angle = (line / 18) * CIRCLE;
    const meridian = along(40, (part) => flat(cos(part * PI), angle));
    stroke(pen, ink(0.1 + onGlobe(frame, 0, angle)[2] * 0.7), 1.1, meridian);
    const parallel = along(60, (part) => flat(cos(angle / 2), part * CIRCLE));
    if (line % 2) stroke(pen, ink(0.45), 1, parallel);
  }
}
