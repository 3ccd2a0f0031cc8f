import { stored } from "../ui/stored";
import { en } from "./en";
import { ru } from "./ru";

export const LANGUAGES = { en: "English", ru: "Русский" };
export const language = stored<keyof typeof LANGUAGES>("language", navigator.language.startsWith("ru") ? "ru" : "en");

/** The words in the user's language. A component that calls it redraws when that changes. */
export const t = () => (language.value === "ru" ? ru : en);
