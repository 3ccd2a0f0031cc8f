"""A terminal program with Claude Code's input box and hook, for faults that the real one cannot be made to have.

    python claude.py HOOK SESSION MODE

It appends every key that it gets to SESSION.keys, and every prompt that it takes to SESSION.prompts.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tty

DIALOGS = {
    "permission": "Do you want to proceed?\r\n❯ 1. Yes\r\n  2. No",
    "upgrade first": "What do you want to do?\r\n❯ 1. Upgrade your plan\r\n  2. Stop and wait for limit to reset",
    "upgrade second": "What do you want to do?\r\n❯ 1. Stop and wait for limit to reset\r\n  2. Upgrade your plan",
}
RULE = "─" * 20


def main(script, session, mode):
    def hook(event, **fields):
        payload = json.dumps({"session_id": session, "cwd": os.getcwd(), **fields})
        subprocess.run([script, "claude", event, "--from-agent"], input=payload.encode(), check=True)

    def draw():
        box = f"❯ {draft}\r\n{RULE}".replace("\n", "\r\n")
        print(f"\x1b[2J\x1b[H{RULE}\r\n{DIALOGS.get(mode, box)}", end="", flush=True)

    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    draft = ""
    with open(f"{session}.keys", "wb", buffering=0) as keys, open(f"{session}.prompts", "w", buffering=1) as prompts:
        if sys.stdin.isatty():
            tty.setraw(0)
            print("\x1b[?2004h", end="")
            draw()
        hook("SessionStart")
        with contextlib.suppress(OSError):
            while typed := os.read(0, 1 << 16):
                keys.write(typed)
                if typed != b"\r":
                    text = typed.decode().replace("\x1b[200~", "").replace("\x1b[201~", "")
                    draft = "" if text == "\x15" else draft + text.replace("\r", "\n")
                    mode = "permission" if mode == "asks while pasting" else mode
                elif mode != "swallows Enter":
                    print(draft.strip(), file=prompts)
                    hook("UserPromptSubmit", prompt=draft)
                    hook("Stop")
                    draft = ""
                draw()
    signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
