"""Whether the sound goes to headphones. When the system does not say so, it does not."""

import json
import re
import sys
from typing import Any

from jarvis.core import commands
from jarvis.core.errors import JarvisError
from jarvis.voice.audio.devices import portaudio

_WORN = re.compile(r"head(phone|set)|airpods|buds|наушники", re.IGNORECASE)


def is_worn() -> bool:
    if sys.platform == "darwin":
        with portaudio("speaker") as library:
            return bool(_WORN.search(library.query_devices(kind="output")["name"]))
    try:
        default = commands.run("pactl", "get-default-sink").strip()
        sinks = json.loads(commands.run("pactl", "--format=json", "list", "sinks"))
    except (JarvisError, ValueError) as error:
        raise JarvisError(f"Headset-only needs pactl 16 or later, to know where the sound goes. {error}") from error
    return any(sink["name"] == default and _is_worn(sink) for sink in sinks)


def _is_worn(sink: dict[str, Any]) -> bool:
    return bool(_WORN.search(f"{sink.get('active_port')} {sink['properties'].get('device.form_factor')}"))
