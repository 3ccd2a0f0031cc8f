// What the user agrees to by trusting a project.
import { call } from "../api/client";
import type { Project, Survey } from "../api/generated";
import { revealAll } from "../text/reveal";
import type { Question } from "../ui/ask";
import { Facts, Warning } from "../ui/Detail";
import { explain } from "../ui/toasts";
import { w } from "./words";

/** Agents and TODOs need no repository, so a project that cannot take tickets can still be trusted. */
export async function trustQuestion({ path, name, folders }: Project, known?: Survey): Promise<Question> {
  const found = known ?? (await call("fleet.survey", { repository: path }).catch(explain));
  const moved = [folders?.agents, folders?.todos].filter((folder) => folder && !folder.startsWith(".jarvis/"));
  return {
    title: w().trustTitle(name, true),
    submitTitle: w().trust,
    work: () => call("projects.trust", { project: path, trusted: true }),
    children: (
      <>
        <p>
          <code>{revealAll(path)}</code>
        </p>
        {typeof found === "string" ? (
          <Warning text={`${w().takesNoTickets} ${found}`} />
        ) : (
          found.repository === path && <Findings {...found} />
        )}
        <p class="soft">
          {w().trustHelp} {moved.length > 0 && w().trustMoved(moved.join(", "))}
        </p>
      </>
    ),
  };
}

function Findings({ rules, recipe }: Survey) {
  const lines = (all: string[]) =>
    all.length > 0 &&
    all.map((line) => (
      <p class="verbatim">
        <code>{revealAll(line)}</code>
      </p>
    ));
  const check = rules.check || recipe.check;
  const services = (rules.services ?? []).map((port) => `localhost:${port}`);
  return (
    <div class="card stack part">
      <h3>{w().forTickets}</h3>
      <Facts
        of={[
          [w().findings.tools, recipe.found.join(", ")],
          [w().findings.setup, lines(rules.setup ? [rules.setup] : [...recipe.install, ...recipe.setup])],
          [w().check, check ? lines([check]) : w().noCheckFound],
          [w().findings.copies, recipe.copied.join(", ")],
          [w().findings.reaches, [...recipe.hosts, ...(rules.registries ?? []), ...services].join(", ")],
        ]}
      />
    </div>
  );
}
