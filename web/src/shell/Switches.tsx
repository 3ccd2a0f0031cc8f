// Mute, presenting and keep awake: wanted in a hurry, so they are on every page.
import { BellOff, Coffee, Presentation, type LucideIcon } from "lucide-preact";
import { call } from "../api/client";
import { changeSetting, power, settings } from "../api/followed";
import { t } from "../i18n";
import { perform, useCommands } from "../ui/commands";
import { dialog } from "../ui/Dialog";
import { Picker } from "../ui/Picker";
import { moment } from "../ui/time";

const AWAKE_HOURS = [1, 4, 8];

export function Switches() {
  const { muted = false, presenting = false } = settings.value?.values.alerts ?? {};
  const { awake = false, hold, problem } = power.value ?? {};
  return (
    <div class="switches">
      <Toggle
        words={t().switches.muted}
        icon={BellOff}
        keys={["g m"]}
        on={muted}
        run={() => changeSetting("alerts.muted", !muted)}
      />
      <Toggle
        words={t().switches.presenting}
        icon={Presentation}
        keys={["g p"]}
        on={presenting}
        run={() => changeSetting("alerts.presenting", !presenting)}
      />
      <Toggle words={t().switches.awake} icon={Coffee} keys={["g w"]} on={awake} run={chooseAwake} />
      {hold?.until && <p class="small muted">{t().awakeUntil(moment(hold.until))}</p>}
      {problem && <p class="small amber">{problem}</p>}
    </div>
  );
}

interface Props {
  words: { label: string; turnOn: string; turnOff: string };
  icon: LucideIcon;
  keys: string[];
  on: boolean;
  run: () => unknown;
}

function Toggle({ words, icon: Icon, keys, on, run }: Props) {
  const command = { title: on ? words.turnOff : words.turnOn, icon: Icon, keys, run };
  useCommands([command]);
  return (
    <button type="button" class="button quiet" role="switch" aria-checked={on} onClick={() => perform(command)}>
      <Icon /> <span class="clip grow">{words.label}</span> <span class="switch" />
    </button>
  );
}

function chooseAwake(): void {
  const automatic = !!settings.value?.values.power?.while_working;
  const options = [
    ...(power.value?.hold ? [{ title: t().allowSleep, run: () => call("power.release", {}) }] : []),
    ...AWAKE_HOURS.map((hours) => ({
      title: t().forHours(hours),
      run: () => call("power.hold", { seconds: hours * 3600 }),
    })),
    { title: t().untilReleased, run: () => call("power.hold", {}) },
    {
      title: automatic ? t().notWhileWorking : t().whileWorking,
      run: () => changeSetting("power.while_working", !automatic),
    },
  ];
  dialog.value = <Picker title={t().switches.awake.label} options={options} />;
}
