"""The router's process: an utterance on each line of stdin, and its intent with any warning on stdout."""

import sys

import msgspec

from jarvis.assistant.router.intent import Utterance
from jarvis.assistant.router.router import Router


def main() -> None:
    router = None
    for line in sys.stdin.buffer:
        asked = msgspec.json.decode(line, type=Utterance)
        if not router or router.model != asked.model:
            router = Router(asked.model, patient=False)
        answer = router.route(asked.text, asked.names), router.take_warning()
        sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
