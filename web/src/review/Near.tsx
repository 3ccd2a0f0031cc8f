// Draws its content only while that is near the screen, and otherwise keeps its place.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const MARGIN = "900px";
const listeners = new WeakMap<Element, (entry: IntersectionObserverEntry) => void>();
const observers = new WeakMap<Element, IntersectionObserver>();

function observerOf(root: Element): IntersectionObserver {
  if (!observers.has(root)) {
    const tell = (entries: IntersectionObserverEntry[]) =>
      entries.forEach((each) => listeners.get(each.target)?.(each));
    observers.set(root, new IntersectionObserver(tell, { root, rootMargin: MARGIN }));
  }
  return observers.get(root)!;
}

interface Props {
  /** A guess at its height in pixels, until it has been drawn. */
  height: number;
  /** It is drawn at once, without waiting a frame to learn that it is in sight. */
  eager?: boolean;
  class?: string;
  children: () => ComponentChildren;
}

export function Near({ height, eager, children, ...rest }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const [state, setState] = useState<{ near?: boolean; height?: number }>({ near: eager });
  useLayoutEffect(() => {
    const target = element.current!;
    const observer = observerOf(target.closest(".scroll")!);
    let near = !!eager;
    listeners.set(target, ({ isIntersecting, boundingClientRect }) => {
      if (isIntersecting !== near) setState({ near: (near = isIntersecting), height: boundingClientRect.height });
    });
    observer.observe(target);
    return () => observer.unobserve(target);
  }, []);
  return (
    <div {...rest} ref={element} style={{ height: state.near ? "" : `${state.height ?? height}px` }}>
      {state.near && children()}
    </div>
  );
}
