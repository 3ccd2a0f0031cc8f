"""Proxies for a confined plugin's actions and channels. The daemon never imports its code."""

import contextlib
import functools
import re
import subprocess
import time
from typing import Annotated, Any

import msgspec

from jarvis import __version__
from jarvis.alerts.model import Alert, Channel, Place
from jarvis.core import plugins
from jarvis.core.actions import Action, Params
from jarvis.core.calls import IN_MANIFEST, check_calls
from jarvis.core.errors import JarvisError
from jarvis.core.feature import Context
from jarvis.core.files import write_text
from jarvis.core.gate import Gate, current_caller
from jarvis.core.home import Home
from jarvis.core.manifests import entries_of, folder_of, packages_of
from jarvis.plugins.confinement import start_of
from jarvis.plugins.messages import OfferedAction, Offers
from jarvis.plugins.process import PluginProcess

_DESCRIBE_SECONDS = 10
_OFF_SECONDS = 10


class ConfinedPlugin:
    def __init__(self, context: Context, gate: Gate, plugin: plugins.Admitted) -> None:
        self._gate = gate
        self._name = plugin.name
        self._calls = plugin.manifest.calls if plugin.manifest else ()
        self._offers = _offers_of(plugin, context.home)
        self.process = PluginProcess(context, plugin, gate.run)
        self.channels: list[Channel] = [_Channel(*each, self.process) for each in self._offers.channels.items()]
        for fault in self._offers.faults:
            plugins.leave_out(plugin.name, *fault)

    def offer_actions(self) -> None:
        """Add the plugin's actions to the gate. Call it after Jarvis's own are added, whose names it cannot take."""
        for entry, offered in self._offers.actions.items():
            try:
                plugins.check_names(entry, [each.name for each in offered], self._gate.actions)
                for declared in list(map(_action, offered)):
                    self._gate.offer(declared, self.process)
            except (ValueError, TypeError) as error:
                plugins.leave_out(self._name, "actions", entry, repr(error))

    def check_calls(self) -> None:
        """Report any action in the manifest's `calls` that does not exist. Call it once every plugin has been added."""
        try:
            # The daemon's own actions are added when it starts to serve.
            check_calls(self._calls, IN_MANIFEST, self._gate.actions, ["daemon"])
        except JarvisError as error:
            plugins.problems[f"{self._name} calls"] = f"The plugin {self._name} cannot make all of its calls. {error}"


def confine(context: Context, gate: Gate, wanted: list[plugins.Admitted]) -> list[ConfinedPlugin]:
    confined = []
    for plugin in wanted:
        try:
            confined.append(ConfinedPlugin(context, gate, plugin))
        except (JarvisError, OSError) as error:
            plugins.problems[plugin.name] = f"Left out the actions and channels of the plugin {plugin.name}. {error}"
    return confined


class _Channel:
    def __init__(self, name: str, place: Place, process: PluginProcess) -> None:
        self.name = name
        self.place = place
        self._process = process
        self._off_until = 0.0

    def is_on(self) -> bool:
        """Return False for a short while after the plugin's own `is_on` said no. That is asked before each alert."""
        return time.monotonic() >= self._off_until

    async def show(self, alert: Alert) -> str | None:
        handle = await self._process.ask(f"{self.name} show", alert)
        if handle is False:
            self._off_until = time.monotonic() + _OFF_SECONDS
        return handle if isinstance(handle, str) else None

    async def withdraw(self, handle: str) -> None:
        await self._process.ask(f"{self.name} withdraw", handle)


def _action(offered: OfferedAction) -> Action:
    """Return the action that forwards to the plugin. Its input's values are checked in the plugin's process."""
    names = {f"field{number}": name for number, name in enumerate(offered.fields)}
    fields: list[tuple[Any, ...]] = []
    for key, name in names.items():
        shape = _shaped(offered.fields[name])
        if name in offered.required:
            fields.append((key, shape))
        else:
            fields.append((key, shape, msgspec.UNSET))
    params: Any = msgspec.defstruct(
        re.sub(r"\W", "_", offered.name),
        fields,
        bases=(Params,),
        namespace={"unaudited": offered.unaudited},
        rename=names,
        kw_only=True,
    )
    method = functools.partial(_forward, offered.name)
    return Action(offered.name, offered.risk, offered.summary, params, _shaped(offered.result), method, ())


def _shaped(schema: dict[str, Any]) -> Any:
    return Annotated[Any, msgspec.Meta(extra_json_schema=schema)]


async def _forward(name: str, process: PluginProcess, params: Params) -> Any:
    return await process.ask(name, params, current_caller())


def _offers_of(plugin: plugins.Admitted, home: Home) -> Offers:
    """Return what a plugin offers. Its sandboxed process is asked once, and again after its files have changed."""
    files = [path for folder in packages_of(plugin.distribution) for path in folder.rglob("*.py")]
    entries = [(entry.name, entry.value) for entry in entries_of(plugin.distribution)]
    newest = max((path.stat().st_mtime_ns for path in files), default=0)
    version = repr((__version__, plugin.distribution.version, entries, plugin.manifest, newest))
    kept = folder_of(home) / f"{plugin.name}.offers.json"
    start = start_of(plugin, home, "describe")
    with contextlib.suppress(OSError, ValueError, KeyError):
        return msgspec.json.decode(kept.read_bytes(), type=dict[str, Offers])[version]
    try:
        with start.open_log() as log:
            said = subprocess.check_output(
                start.argv,
                cwd=start.cwd,
                env=start.env,
                stdin=subprocess.DEVNULL,
                stderr=log,
                timeout=_DESCRIBE_SECONDS,
            )
        offers = msgspec.json.decode(said, type=Offers)
    except (subprocess.SubprocessError, ValueError, RecursionError) as error:
        raise JarvisError(f"Its process did not say what it offers. See {start.log}.") from error
    if not offers.faults:  # a missing dependency can be installed with no change to these files
        write_text(kept, msgspec.json.encode({version: offers}).decode())
    return offers
