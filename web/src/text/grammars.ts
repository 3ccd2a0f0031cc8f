// Loaded on first use, as it is larger than the rest of the panel.
import { common, createLowlight } from "lowlight";

export const highlighter = createLowlight(common);
