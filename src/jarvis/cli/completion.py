"""`jarvis completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes jarvis in a shell.

    \b
    bash, in ~/.bashrc:   eval "$(jarvis completion bash)"
    zsh, after compinit:  eval "$(jarvis completion zsh)"
    fish, in config.fish: jarvis completion fish | source
    """
    click.echo(_SHELLS[shell](ctx.find_root().command, {}, "jarvis", "_JARVIS_COMPLETE").source())
