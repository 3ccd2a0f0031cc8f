import shutil

import pytest

ASK = {
    "bash": 'eval "$(jarvis completion bash)"; COMP_WORDS=(jarvis setup --ta); COMP_CWORD=2; '
    '_jarvis_completion jarvis; echo "${COMPREPLY[@]}"',
    "fish": "jarvis completion fish | source; complete -C 'jarvis setup --ta'",
}


@pytest.mark.parametrize("shell", ASK)
def test_the_shell_completes_an_option(machine, shell):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    if machine.run(program, "--version").stdout.startswith("GNU bash, version 3"):
        pytest.skip("completion needs bash 4.4, and macOS comes with 3.2")
    assert machine.run(program, "-c", ASK[shell]).stdout.startswith("--task-tools")
