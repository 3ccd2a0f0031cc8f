/** Opens the form for a new session, whose code the first load leaves out. */
export const openStart = () => import("../shell/later").then(({ askToStart }) => askToStart());
