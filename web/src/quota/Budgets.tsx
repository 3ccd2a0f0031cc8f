import { Wallet } from "lucide-preact";
import { settings } from "../api/followed";
import { useAction, useEventCount } from "../api/useAction";
import { Button } from "../ui/Button";
import { Meter, toneOfFill } from "../ui/inputs";
import { Loaded } from "../ui/Loaded";
import { cost, dollars } from "../ui/numbers";
import { go } from "../ui/route";
import { w } from "./words";

export function Budgets({ revision }: { revision: number }) {
  // Those who pay by the token get no quota readings, but each turn that ends opens a result in the inbox.
  const spends = revision + useEventCount("budget.reached", "inbox.opened");
  const outcome = useAction("budgets.list", {}, JSON.stringify([spends, settings.value?.values.budgets]));
  return (
    <>
      <div class="line heading">
        <h2 class="grow">{w().budgets}</h2>
        <Button title={w().setBudgets} icon={Wallet} look="quiet" run={() => go("settings", "budgets")} />
      </div>
      <Loaded outcome={outcome}>
        {(budgets) => (
          <ul class="tiles three">
            {budgets.map(({ period, budget_usd: budget, cost_usd: spent, partial }) => {
              const fraction = budget ? (spent ?? 0) / budget : 0;
              return (
                <li class="card">
                  <p class="small muted">{w().periods[period]}</p>
                  <p class="line baseline">
                    <span class="figure">{cost(spent, partial)}</span>
                    <span class="clip muted">{budget ? w().of(dollars(budget)) : w().noBudget}</span>
                  </p>
                  {budget && <Meter fraction={fraction} tone={toneOfFill(fraction)} />}
                </li>
              );
            })}
          </ul>
        )}
      </Loaded>
      <p class="small muted">{w().budgetsHelp}</p>
    </>
  );
}
