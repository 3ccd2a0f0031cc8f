"""agentsview, the nearest peer that keeps an index, for `usage` and `search` to time. It comes from PyPI."""

import contextlib
import subprocess
import sys

from tests.rig.waiting import until

AGENTSVIEW = "agentsview==0.46.1"
_QUIET = {
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
    "AGENTSVIEW_NO_DAEMON": "1",  # or a command could start a server that outlives the benchmark
    # It would fetch prices.
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), "http://127.0.0.1:9"),
}


@contextlib.contextmanager
def agentsview_serving(folder, home):
    """Install it in a folder, index a home and run its server. Yield its native binary and its environment."""
    subprocess.run((sys.executable, "-m", "venv", folder), check=True)
    subprocess.run((folder / "bin/pip", "install", "-q", "--disable-pip-version-check", AGENTSVIEW), check=True)
    (binary,) = folder.glob("lib/*/site-packages/agentsview/bin/agentsview")
    binary.chmod(0o755)
    env = _QUIET | {"HOME": str(home)}
    subprocess.run((binary, "sync"), env=env, capture_output=True, check=True)
    log = folder / "server.log"
    command = (binary, "serve", "--no-browser", "--no-update-check", "--port", "0")
    with log.open("w") as output, subprocess.Popen(command, env=env, stdout=output, stderr=output) as server:
        try:
            until(lambda: "listening at" in log.read_text(), log.read_text, timeout=300)
            yield binary, env
        finally:
            server.terminate()
