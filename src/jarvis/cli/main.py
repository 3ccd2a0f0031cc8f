"""The `jarvis` command."""

from collections.abc import Iterable
from importlib import import_module
from itertools import chain
from typing import Any

import click

from jarvis import __version__
from jarvis.core.errors import JarvisError

# Help section -> module in this package -> its commands, each a function of the same name.
_SECTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "See": {"watching": ("sessions", "show", "conversation"), "watch": ("watch",), "bars": ("count", "metrics")},
    "Answer": {
        "inbox": ("inbox", "approve", "deny", "answer", "dismiss"),
        "rules": ("rules",),
        "alerts": ("alerts",),
        "telegram": ("telegram",),
        "phone": ("phone",),
    },
    "Steer": {"steering": ("reply", "interrupt", "model", "effort", "command", "jump", "start", "reopen", "clear")},
    "Review": {"review": ("diff", "undo", "ship", "workspace")},
    "Run": {
        "projects": ("init", "trust", "folders"),
        "agents": ("agent",),
        "todos": ("todo",),
        "builds": ("build",),
        "runs": ("run", "runs"),
    },
    "Fleet": {
        "chief": ("chief",),
        "fleet": ("fleet",),
        "shift": ("shift",),
        "timers": ("arm",),
        "lessons": ("lessons",),
    },
    "Spend": {"usage": ("usage",), "quota": ("quota",), "limits": ("autoresume", "handoff")},
    "History": {"history": ("search", "history", "export", "resume", "search-index")},
    "Desktop": {"desktop": ("tray", "panel"), "power": ("awake", "lid")},
    "Voice": {
        "voice": ("voice", "say", "transcribe"),
        "dictation": ("dictate", "dictations"),
        "models": ("models",),
        "assistant": ("ask", "assistant", "intent"),
    },
    "Install": {
        "install": ("setup", "teardown", "doctor", "service"),
        "repair": ("repair",),
        "upgrade": ("upgrade",),
        "plugins": ("plugins",),
        "settings": ("settings",),
        "completion": ("completion",),
        "main": ("commands",),
    },
    "Serve": {
        "serving": ("daemon", "stop", "url", "audit", "call", "mcp"),
        "remote": ("remote", "bridge"),
        "demo": ("demo",),
    },
}
_MODULES = {name: module for section in _SECTIONS.values() for module, names in section.items() for name in names}
# What `jarvis --help` lists. It must fit on a screen of 40 lines.
_DAILY = {
    "See and answer": ("sessions", "inbox", "approve", "deny", "answer", "reply", "jump"),
    "Start work": ("start", "diff", "run", "todo", "fleet", "shift"),
    "Look back": ("usage", "quota", "search"),
    "Set up": ("setup", "doctor", "settings", "demo"),
}
_WHOLE_SENTENCE = 200


def _load(name: str) -> click.Command:
    module = import_module(f"jarvis.cli.{_MODULES[name]}")
    command: click.Command = getattr(module, name.replace("-", "_"))
    return command


def _write_section(formatter: click.HelpFormatter, title: str, names: Iterable[str]) -> None:
    with formatter.section(title):
        formatter.write_dl([(name, _load(name).get_short_help_str(_WHOLE_SENTENCE)) for name in names])


class _Jarvis(click.Group):
    """A group that imports a command's module only when that command is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        return _load(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:  # click suggests only commands that it has loaded
            from difflib import get_close_matches

            close = get_close_matches(args[0], _MODULES, 1, 0.7)
            if close:
                ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _DAILY.items():
            _write_section(formatter, title, names)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (JarvisError, OSError) as error:
            from jarvis.cli.output import plain

            raise click.ClickException(plain(str(error))) from error


@click.command(
    cls=_Jarvis,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="`jarvis commands` lists all commands. `jarvis COMMAND --help` explains one.",
)
@click.version_option(__version__, message="jarvis %(version)s")
@click.pass_context
def jarvis(ctx: click.Context) -> None:
    """Mission control for your coding agents. With no command, it offers setup if
    that is needed, starts the daemon and opens the panel.
    """
    if ctx.invoked_subcommand is None:
        from jarvis.cli.install import welcome

        welcome()


@click.command()
@click.pass_context
def commands(ctx: click.Context) -> None:
    """List every command."""
    formatter = ctx.make_formatter()
    for title, section in _SECTIONS.items():
        _write_section(formatter, title, chain.from_iterable(section.values()))
    click.echo(formatter.getvalue(), nl=False)


def main() -> None:
    jarvis(prog_name="jarvis")
