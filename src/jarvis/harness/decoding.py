"""Decoding what harnesses write. It is apart from `hooks` so that reading a transcript need not load psutil."""

import re
from typing import TypeVar

import msgspec

T = TypeVar("T")

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def decode(data: bytes, shape: type[T]) -> T:
    """Decode a harness's JSON. JavaScript cuts text in the middle of an emoji, which strict decoders refuse."""
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, UnicodeDecodeError):
        import json

        mended = json.dumps(json.loads(data.decode("utf-8-sig", "replace")), ensure_ascii=False)
        return msgspec.json.decode(_LONE_SURROGATE.sub("\ufffd", mended), type=shape)


def decode_or_none(data: bytes, shape: type[T]) -> T | None:
    """Decode a harness's JSON, or return None if it is broken or has another shape."""
    try:
        return decode(data, shape)
    except (ValueError, RecursionError):
        return None
