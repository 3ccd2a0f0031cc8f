import { computed } from "@preact/signals";
import { stored } from "../ui/stored";
import { en } from "./en";
import { ru } from "./ru";

/** The daemon's `language`, remembered for the first paint and for when this browser is signed out. */
export const languageSetting = stored<"auto" | "en" | "ru">("language", "auto");
export const language = computed(() =>
  languageSetting.value === "auto" ? (navigator.language.startsWith("ru") ? "ru" : "en") : languageSetting.value,
);

/** Gives the words in the user's language. A component that calls the result redraws when that changes. */
export function translated<Words>(english: Words, russian: NoInfer<Words>): () => Words {
  return () => (language.value === "ru" ? russian : english);
}

export const t = translated(en, ru);
