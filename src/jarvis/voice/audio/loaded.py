"""Models in memory: one for each use, so that a swap frees the last."""

import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from jarvis.core.errors import JarvisError

T = TypeVar("T")

_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
_models: dict[str, tuple[Path, Any]] = {}


def resident(use: str, folder: Path, load: Callable[[Path], T]) -> T:
    """Return the model in this folder, and load it in place of the last one for the same use if need be."""
    with _locks[use]:
        if use not in _models or _models[use][0] != folder:
            _models.pop(use, None)
            try:
                _models[use] = folder, load(folder)
            except Exception as error:  # onnxruntime's errors share no other base
                advice = f"Run `jarvis models delete {folder.name}`, and download it again."
                raise JarvisError(f"Cannot load {folder.name}: {str(error)[:200].rstrip('.')}. {advice}") from error
        model: T = _models[use][1]
        return model


def session_options() -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the agents need the cores too
    return options
