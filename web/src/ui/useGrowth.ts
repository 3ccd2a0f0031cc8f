import { useLayoutEffect, useRef } from "preact/hooks";

/** The ref of a text area that is as tall as its text, also in a browser with no `field-sizing`. */
export function useGrowth(text: string) {
  const ref = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    const field = ref.current;
    if (!field || getComputedStyle(field).getPropertyValue("field-sizing") === "content") return;
    field.style.height = "";
    if (text && field.scrollHeight > field.clientHeight) field.style.height = `${field.scrollHeight}px`;
  }, [text]);
  return ref;
}
