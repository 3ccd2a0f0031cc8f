// A command is declared by whatever shows it. While that is on screen, its keys work and the palette lists it.
import type { LucideIcon } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { attempt, toast } from "./toasts";

export interface Command {
  title: string;
  run: () => unknown;
  /** Such as "a", "shift+a", "mod+k" or "g i". The first is the one shown. */
  keys?: string[];
  icon?: LucideIcon;
  /** For the moment it does nothing. */
  paused?: boolean;
  /** Why it cannot be done, and how to gain it. */
  unavailable?: string;
  /** Holding its key runs it again and again. */
  repeats?: boolean;
  /** It approves at once, so its key counts only when pressed alone, and not as a letter of a word. */
  deliberate?: boolean;
  /** Left out of the palette. */
  keysOnly?: boolean;
}

const owners = new Map<{ current: Command[] }, number>();
// Commands that appear together share a generation.
let generation = 0;

export function useCommands(commands: Command[]): void {
  const owner = useRef(commands);
  owner.current = commands;
  useLayoutEffect(() => {
    owners.set(owner, generation);
    queueMicrotask(() => generation++);
    return () => void owners.delete(owner);
  }, []);
}

/** Those that appeared last come first. Each stops working once what declared it has left the screen. */
export function currentCommands(): Command[] {
  return [...owners]
    .sort(([, a], [, b]) => b - a)
    .flatMap(([owner]) =>
      owner.current.map((command) => ({ ...command, run: () => owners.has(owner) && command.run() })),
    );
}

export function perform(command: Command): void {
  if (command.unavailable) toast(command.unavailable, "hint");
  else if (!command.paused) void attempt(command.run);
}
