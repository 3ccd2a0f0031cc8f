// What a device sees until it is paired. It waits for a tap: an iPhone must first add the page to its Home Screen.
import { useState } from "preact/hooks";
import { request, token } from "../api/client";
import { t } from "../i18n";
import { withCode } from "../ui/Empty";
import { go, route } from "../ui/route";
import { useSubmit } from "../ui/useSubmit";

export function Pairing() {
  const [code, setCode] = useState(route.value.page === "pair" ? route.value.id : "");
  const [name, setName] = useState(
    /iPhone|iPad|Android|Mac|Windows|Linux(?!; Android)/.exec(navigator.userAgent)?.[0] ?? "",
  );
  const { busy, error, submit } = useSubmit(async () => {
    const response = await request("pair", { method: "POST", body: JSON.stringify({ code, name }) });
    const answer = (await response.json()) as { token: string };
    go("devices", undefined, "replaceState");
    token.value = answer.token;
  });
  const words = t().pairing;
  return (
    <form class="form pairing" onSubmit={(event) => (event.preventDefault(), busy || submit())}>
      <img src="/assets/icon.svg" alt="" />
      <h1 class="figure">{words.title}</h1>
      <p class="muted">{withCode(words.help)}</p>
      {"standalone" in navigator && !navigator.standalone && <p class="callout amber">{words.installFirst}</p>}
      <label>
        <span>{words.code}</span>
        <input
          class="field"
          value={code}
          required
          autocomplete="off"
          autocapitalize="characters"
          onInput={(event) => setCode(event.currentTarget.value)}
        />
      </label>
      <label>
        <span>{words.name}</span>
        <input class="field" value={name} maxLength={60} onInput={(event) => setName(event.currentTarget.value)} />
      </label>
      {error && (
        <p class="red" role="alert">
          {error}
        </p>
      )}
      <button class="button primary" aria-disabled={busy}>
        {words.pair}
      </button>
    </form>
  );
}
