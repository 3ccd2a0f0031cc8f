import { Send } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, isRemote } from "../api/client";
import type { Invitation } from "../api/generated";
import { useAction } from "../api/useAction";
import { reveal } from "../text/reveal";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Loaded } from "../ui/Loaded";
import { Way } from "./Way";
import { w } from "./words";

export function Telegram({ looks }: { looks: number }) {
  const outcome = useAction("telegram.state", {}, looks);
  const [invitation, setInvitation] = useState<Invitation>();
  const link = invitation && `https://t.me/${encodeURIComponent(invitation.bot)}?start=${invitation.code}`;
  const pair = () =>
    ask({
      title: "Telegram",
      submitTitle: w().getCode,
      fields: { token: { label: w().botToken, secret: true, hint: outcome.result?.bot ? w().keepsToken : undefined } },
      async work({ token }) {
        setInvitation(await call("telegram.pair", { token: token.trim() || null }));
        outcome.reload();
      },
    });
  const unpair = () =>
    confirm("Telegram", w().unpairHelp, w().unpair, () => call("telegram.unpair", {}).then(outcome.reload));
  return (
    <Way
      icon={Send}
      title="Telegram"
      help={w().telegramHelp}
      steps={!isRemote && outcome.result && !outcome.result.bot && w().telegramSteps}
      buttons={!isRemote && <Button title={w().pairTelegram} keys={["t"]} run={pair} />}
    >
      <Loaded outcome={outcome}>
        {({ bot, paired_with: person, pairing, problem }) =>
          bot ? (
            <ul class="records" aria-label="Telegram">
              <li>
                <Send class={problem ? "red" : person ? "green" : "muted"} />
                <div class="grow">
                  <b>{reveal(`@${bot}`)}</b>
                  <p class="small muted">{reveal(person ? w().pairedWith(person) : w().nobody)}</p>
                  {problem && <p class="red">{reveal(problem)}</p>}
                  {pairing && invitation && (
                    <p>
                      {w().sendCode} <code>{invitation.code}</code>
                      <br />
                      <a class="blue" href={link} target="_blank" rel="noreferrer noopener">
                        {link}
                      </a>
                    </p>
                  )}
                </div>
                {!isRemote && <Button title={w().unpair} look="quiet" run={unpair} />}
              </li>
            </ul>
          ) : null
        }
      </Loaded>
    </Way>
  );
}
