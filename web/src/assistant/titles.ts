// These alone are in the first load.
import { translated } from "../i18n";

export const titles = translated(
  { assistant: "Assistant", talk: "Talk", memory: "Memory", voice: "Voice", models: "Models" },
  { assistant: "Ассистент", talk: "Разговор", memory: "Память", voice: "Голос", models: "Модели" },
);
