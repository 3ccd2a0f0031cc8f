// Signing in, and running the daemon's actions.
import { stored } from "../ui/stored";
import type { Actions } from "./generated";

/** Empty when signed out. Tabs share it, so signing in in one signs in all. */
export const token = stored("token", "");

/** The daemon itself speaks only http, so this is a paired device behind a proxy. */
export const isRemote = location.protocol === "https:";

/** `field` names the part of the input that is at fault, where the daemon knows it, and `reason` says how. */
export class Refusal extends Error {
  field: string;
  reason: string;
  detail: string;

  constructor(said: { error: string; field?: string; reason?: string; detail?: string }) {
    super(said.error);
    this.field = said.field ?? "";
    this.reason = said.reason ?? "";
    this.detail = said.detail ?? "";
  }
}

/** Fails with a Refusal, or with the network's error. */
export async function request(path: string, init: RequestInit = {}, bearer = token.peek()): Promise<Response> {
  const response = await fetch(`/api/${path}`, {
    ...init,
    headers: { ...init.headers, Authorization: `Bearer ${bearer}` },
  });
  if (response.ok) return response;
  if (response.status === 401 && bearer === token.peek()) token.value = "";
  const refusal = new Refusal((await response.json()) as { error: string });
  if (refusal.reason) await translate(refusal).catch(() => {}); // the daemon's own words are then shown
  throw refusal;
}

/** The first load leaves out the words of refusals. */
async function translate(refusal: Refusal): Promise<void> {
  refusal.message = (await import("../shell/later")).wordsFor(refusal);
}

export async function callByName(name: string, body: string): Promise<unknown> {
  return (await request(`actions/${name}`, { method: "POST", body })).json();
}

export function call<Name extends keyof Actions>(name: Name, params: Actions[Name]["params"]) {
  return callByName(name, JSON.stringify(params)) as Promise<Actions[Name]["result"]>;
}

/** Trades the short-lived token in the address for a lasting one, and keeps it out of the history. */
export async function signIn(): Promise<void> {
  const link = new URLSearchParams(location.search).get("token");
  if (!link) return;
  history.replaceState(null, "", location.pathname + location.hash);
  try {
    const response = await request("sign-in", { method: "POST" }, link);
    token.value = ((await response.json()) as { token: string }).token;
  } catch {
    // An earlier sign-in may still hold. If not, the signed-out screen says what to do.
  }
}
