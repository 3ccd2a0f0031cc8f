import json
import os
import sys
import threading


def _report(what: str, name: str) -> None:
    print(json.dumps([what, name]), flush=True)


def _end_with_input() -> None:
    while os.read(0, 1024):
        pass
    os._exit(0)


if __name__ == "__main__":
    if sys.platform == "darwin":
        from jarvis.desktop.keys.carbon import listen
    else:
        from jarvis.desktop.keys.x11 import listen
    threading.Thread(target=_end_with_input, daemon=True).start()
    listen(json.loads(sys.argv[1]), _report)
