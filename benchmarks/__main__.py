"""Run every benchmark in turn, each beside its peer, and print one Markdown page.

    .venv/bin/python -m benchmarks [NAME...]

It needs what `make test-system` installs, and a quiet machine.
`soak` and `misbehaving` take up to an hour each, and run only when they are named.
"""

import subprocess
import sys
import time

NAMES = (
    *("sessions", "usage", "statusline", "search", "panel", "desktop", "runs", "fleet", "voice", "assistant"),
    *("interfaces", "limits"),
)

if unknown := set(sys.argv[1:]) - {*NAMES, "soak", "misbehaving"}:
    sys.exit(f"There is no benchmark called {unknown.pop()}. There are: {', '.join(NAMES)}, soak, misbehaving.")
failed = []
for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}\n", flush=True)
    began = time.monotonic()
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
    print(f"\nIt took {time.monotonic() - began:.0f} s.", flush=True)
sys.exit(f"These failed: {', '.join(failed)}." if failed else 0)
