"""Setting Jarvis up in each harness, and taking it out again."""

import contextlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from jarvis import harness
from jarvis.core.errors import JarvisError
from jarvis.core.home import Home
from jarvis.core.sockets import check_room_for_sockets
from jarvis.harness.installer import STATUSLINE, TASK_TOOLS, Check, Installer, ask_versions, installer_of
from jarvis.harness.patches import Patch
from jarvis.install import plan, shim
from jarvis.install.plan import Change
from jarvis.install.record import Record, Target, find_on_path, locked, read_record, record_path, write_record
from jarvis.install.runtime import install_runtime

# Changes that are off by default. A patch names its option; each becomes a flag of `jarvis setup`.
OPTIONS = {
    TASK_TOOLS: "Turn on the agents' task-list tools, so that sessions show their progress.",
    STATUSLINE: "Show model, context, cost, quota and waiting sessions in the statusline, below any that you have.",
    shim.OPTION: "Start interactive sessions inside a private tmux server.",
}


class Agent(NamedTuple):
    """One target, with the installer that acts on it."""

    target: Target
    installer: Installer

    @property
    def title(self) -> str:
        return f"{harness.title(self.target.harness)} {'.'.join(map(str, self.installer.version))}".strip()

    def patches(self, options: Collection[str]) -> list[Patch]:
        shim_file = shim.script(self.installer.home, self.target.harness, self.installer)
        return [patch for patch in (*self.installer.patches(), shim_file) if patch.option in (None, *options)]

    def checks(self) -> list[Check]:
        name = self.target.harness
        checks = self.installer.checks()
        if not self.installer.version:
            detail = f"`{name} --version` gives no version, so it has only what every version accepts."
            checks.append(Check("version", "warning", detail, f"Put {name} on PATH, then run `jarvis setup`."))
        return [check._replace(part=f"{name} {check.part}") for check in checks]


class Setup:
    """A plan to set up some agents. It changes nothing until `apply` is called."""

    def __init__(self, home: Home, agents: list[Agent], choices: Mapping[str, bool | None]) -> None:
        """Work out the changes. An option that `choices` leaves open stays as it was."""
        self.home = home
        self.agents = agents
        ask_versions(agent.installer for agent in agents)
        self._earlier = read_record(home)
        self.record = read_record(home) or Record()
        chosen = {name: choice for name, choice in choices.items() if choice is not None}
        wanted: list[Patch] = []
        installed: list[Patch] = []
        for agent in agents:
            target = agent.target
            installed += agent.patches(target.options)
            target.options = [name for name in OPTIONS if chosen.get(name, name in target.options)]
            target.stamp = target.current_stamp(home)
            wanted += agent.patches(target.options)
            self.record.targets = [*(t for t in self.record.targets if not t.is_same(target)), target]
        # A script in Jarvis's home may serve another config folder too.
        others = [t for t in reachable(self.record) if t.options and not any(t is agent.target for agent in agents)]
        shared = {patch.path for patch in _installed(home, others) if patch.path.is_relative_to(home.root)}
        installed = [patch for patch in installed if patch in wanted or patch.path not in shared]
        installed += shim.path_patches(home, self.record.shell_files)
        if not any(shim.OPTION in target.options for target in self.record.targets):
            self.record.shell_files = []
        elif choices.get(shim.OPTION):
            self.record.shell_files = sorted({*self.record.shell_files, str(shim.shell_file())})
        wanted += shim.path_patches(home, self.record.shell_files)
        self.changes = plan.plan_changes(self.record, wanted, installed)

    def apply(self) -> dict[str, str]:
        """Make the changes, and return the reason for each harness that was not activated. Call it under the lock."""
        plan.check_writable(self.changes)
        install_runtime(self.home)
        plan.back_up(self.home, self.record, self.changes)
        plan.note_changes(self.record, self.changes)
        write_record(self.home, self.record)
        try:
            plan.make_changes(self.record, self.changes)
        except (JarvisError, OSError):
            with contextlib.suppress(JarvisError):
                if self._earlier:
                    write_record(self.home, self._earlier)
                else:
                    record_path(self.home).unlink()
            raise
        failures = {}
        for agent in self.agents:
            reason = self._activate(agent)
            if reason:
                failures[agent.target.harness] = reason
        return failures

    def _activate(self, agent: Agent) -> str | None:
        try:
            agent.installer.activate()
        except JarvisError as error:
            return f"The hooks are written but may not run. {error}"
        finally:
            self._note_activation(agent)
        return None

    def _note_activation(self, agent: Agent) -> None:
        changes = {change.path: change for change in self.changes}
        for patch in agent.installer.patches():
            if patch.completed_by_activation:
                plan.note_completion(self.record, changes[patch.path], patch)
        write_record(self.home, self.record)


def plan_setup(home: Home, choices: Mapping[str, bool | None], skip: Collection[str] = ()) -> Setup:
    """Return the plan for each harness that has a program on PATH or a config folder."""
    home.check_ours()
    check_room_for_sockets(home)
    agents = [agent for agent in current_agents(home) if agent.target.harness not in skip]
    setup = Setup(home, agents, choices)
    setup.record.skipped = sorted(skip)
    return setup


def needs_setup(home: Home) -> bool:
    """Return whether to offer setup, which is at first use and when a harness has been installed since."""
    record = read_record(home)
    if not record:
        return True
    known = {*record.skipped, *(target.harness for target in record.targets)}
    return any(agent.target.harness not in known for agent in current_agents(home))


def set_up(home: Home, choices: Mapping[str, bool | None], skip: Collection[str] = ()) -> list[Check]:
    """Set up, and return what needs attention. It plans afresh, as files may have changed while the user read."""
    home.claim()
    with locked(home):
        setup = plan_setup(home, choices, skip)
        failures = setup.apply()
    checks = [check for agent in setup.agents if agent.target.harness not in failures for check in agent.checks()]
    failed = [Check(name, "broken", reason) for name, reason in failures.items()]
    return [check for check in (*failed, *checks) if check.status != "ok"]


def current_agents(home: Home) -> list[Agent]:
    """Return the agents that this environment has."""
    record = read_record(home) or Record()
    agents = []
    for name in harness.offering("installer"):
        target = Target(name, str(installer_of(name).current_folder().absolute()))
        target = next(filter(target.is_same, record.targets), target)
        target.program = find_on_path(home, name) or target.program
        agent = agent_for(home, target)
        if agent.installer.program or Path(target.folder).is_dir():
            agents.append(agent)
    return agents


def all_agents(home: Home) -> list[Agent]:
    """Return this environment's agents, and those that were set up under another and still have their folder."""
    agents = current_agents(home)
    recorded = [target for target in reachable(read_record(home) or Record()) if Path(target.folder).is_dir()]
    return agents + [agent_for(home, t) for t in recorded if not any(t.is_same(agent.target) for agent in agents)]


def reachable(record: Record) -> list[Target]:
    """Return the targets that still have an installer. A removed plugin's hooks stay, but fall silent at teardown."""
    return [target for target in record.targets if target.harness in harness.offering("installer")]


def agent_for(home: Home, target: Target) -> Agent:
    create = installer_of(target.harness)
    program = target.find_program(home)
    if program and not create.is_program(program):
        program = None
    return Agent(target, create(home, Path(target.folder), program))


def _record_or_guess(home: Home) -> Record:
    """Return the record of setup, or a guess at it. Without a home, the entries are still in the usual places."""
    record = read_record(home)
    if record:
        return record
    record = Record([agent.target for agent in current_agents(home)])
    for target in record.targets:
        target.options = [STATUSLINE]  # it names Jarvis, so it cannot be the user's own doing
    with contextlib.suppress(JarvisError):
        record.shell_files.append(str(shim.shell_file()))
    return record


def plan_teardown(home: Home) -> list[Change]:
    home.check_ours()
    record = _record_or_guess(home)
    installed = [*_installed(home, reachable(record)), *shim.path_patches(home, record.shell_files)]
    return [change for change in plan.plan_changes(record, [], installed) if change.before != change.after]


def tear_down(home: Home) -> None:
    with locked(home):
        record = _record_or_guess(home)
        changes = plan_teardown(home)
        plan.check_writable(changes)
        plan.make_changes(record, changes)
        record_path(home).unlink(missing_ok=True)
        home.hook.unlink(missing_ok=True)  # sessions that still hold the hooks fall silent
    for target in reachable(record):
        agent_for(home, target).installer.deactivate()


def take_out(home: Home, harnesses: Collection[str]) -> None:
    """Undo setup for these harnesses alone."""
    with locked(home):
        record = read_record(home) or Record()
        targets = [target for target in reachable(record) if target.harness in harnesses]
        if targets:
            changes = plan.plan_changes(record, [], _installed(home, targets))
            plan.check_writable(changes)
            plan.make_changes(record, changes)
            plan.note_changes(record, changes)
            record.targets = [target for target in record.targets if target not in targets]
            write_record(home, record)
    for target in targets:
        agent_for(home, target).installer.deactivate()


def _installed(home: Home, targets: list[Target]) -> list[Patch]:
    return [patch for target in targets for patch in agent_for(home, target).patches(target.options)]
