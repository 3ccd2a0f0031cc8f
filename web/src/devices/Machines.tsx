import { Network, Server } from "lucide-preact";
import { call, isRemote } from "../api/client";
import { useAction } from "../api/useAction";
import { reveal } from "../text/reveal";
import { ask } from "../ui/ask";
import { Button } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Loaded } from "../ui/Loaded";
import { Way } from "./Way";
import { w } from "./words";

export function Machines({ looks }: { looks: number }) {
  const outcome = useAction("remote.list", {}, looks);
  const queue = useAction("fleet.machines", {}, looks).result;
  const add = () =>
    ask({
      title: w().machines,
      submitTitle: w().add,
      fields: { host: { label: w().host, required: true }, program: { label: w().program, hint: "jarvis" } },
      work: ({ host, program }) =>
        call("remote.add", { host: host.trim(), program: program.trim() || undefined }).then(outcome.reload),
    });
  const remove = (host: string) =>
    confirm(host, w().removeHelp, w().remove, () => call("remote.remove", { host }).then(outcome.reload));
  return (
    <Way
      icon={Server}
      title={w().machines}
      help={w().machinesHelp}
      steps={!isRemote && outcome.result?.length === 0 && w().machineSteps}
      buttons={!isRemote && <Button title={w().addMachine} keys={["m"]} run={add} />}
    >
      <Loaded outcome={outcome}>
        {(remotes) => (
          <ul class="records" aria-label={w().machines}>
            {remotes.map(({ host, problem, sessions }) => (
              <li key={host}>
                <Server class={problem ? "red" : "green"} />
                <div class="grow">
                  <b>{reveal(host)}</b>
                  <p class={`small ${problem ? "red" : "muted"}`}>{reveal(problem ?? w().connected(sessions))}</p>
                </div>
                {!isRemote && (
                  <Button title={`${w().remove} · ${host}`} look="quiet" run={() => remove(host)}>
                    {w().remove}
                  </Button>
                )}
              </li>
            ))}
            {queue && (queue.serving || !!queue.others?.length) && (
              <li>
                <Network class="muted" />
                <div class="grow">
                  <b>{w().sharedQueue}</b>
                  {queue.serving && <p class="small muted">{w().serving}</p>}
                  {!!queue.others?.length && <p class="small muted">{reveal(w().workers(queue.others.join(", ")))}</p>}
                </div>
              </li>
            )}
          </ul>
        )}
      </Loaded>
    </Way>
  );
}
