import { lazy } from "../ui/lazy";

/** It is a page, and also what the inbox shows on first use. */
export const LazyGuide = lazy(async () => (await import("../shell/later")).GuidePage);
