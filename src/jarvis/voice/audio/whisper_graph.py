"""Lets Whisper's encoder take less than half a minute of sound.

The exported graph adds a table of 1,500 positions to its input, so it runs on nothing shorter. Here the table becomes
an input. An ONNX file is a protocol buffer, and this little of it is read by hand, as the `onnx` package is large.
"""

from collections.abc import Iterator

import numpy as np

from jarvis.voice.audio.sound import Samples

POSITIONS = "embed_positions.weight"

# The numbers of the fields in onnx.proto.
_MODEL_GRAPH = 7
_GRAPH_INITIALIZER = 5
_GRAPH_INPUT = 11
_GRAPH_OUTPUT = 12
_GRAPH_VALUE_INFO = 13
_TENSOR_NAME = 8
_TENSOR_RAW_DATA = 9
_VALUE_NAME = 1
_VALUE_TYPE = 2
_FLOATS_OF_ANY_SHAPE = b"\x0a\x02\x08\x01"  # TypeProto {tensor_type {elem_type: FLOAT}}
_VARINT = 0
_BYTES = 2
_TABLE_ROWS = 1500


def with_positions_as_input(model: bytes) -> tuple[bytes, Samples]:
    """Return the encoder without its table of positions and its fixed shapes, and the table."""
    graph = []
    table = None
    for number, content, whole in _fields(_field(memoryview(model), _MODEL_GRAPH)):
        if number == _GRAPH_INITIALIZER and _field(content, _TENSOR_NAME) == POSITIONS.encode():
            table = np.frombuffer(bytes(_field(content, _TENSOR_RAW_DATA)), "<f4").reshape(_TABLE_ROWS, -1)
            graph.append(_shapeless(_GRAPH_INPUT, POSITIONS.encode()))
        elif number == _GRAPH_OUTPUT:
            graph.append(_shapeless(_GRAPH_OUTPUT, bytes(_field(content, _VALUE_NAME))))
        elif number != _GRAPH_VALUE_INFO:
            graph.append(bytes(whole))
    if table is None:
        raise ValueError("The encoder has no table of positions")
    rest = b"".join(whole for number, _, whole in _fields(memoryview(model)) if number != _MODEL_GRAPH)
    return rest + _encoded(_MODEL_GRAPH, b"".join(graph)), table


def _shapeless(number: int, name: bytes) -> bytes:
    return _encoded(number, _encoded(_VALUE_NAME, name) + _encoded(_VALUE_TYPE, _FLOATS_OF_ANY_SHAPE))


def _field(message: memoryview, wanted: int) -> memoryview:
    return next((content for number, content, _ in _fields(message) if number == wanted), memoryview(b""))


def _fields(message: memoryview) -> Iterator[tuple[int, memoryview, memoryview]]:
    """Yield each field's number, its content (which is empty for an integer), and the whole of it."""
    end = 0
    while end < len(message):
        start = end
        key, at = _read_varint(message, start)
        number, kind = divmod(key, 8)
        if kind not in (_VARINT, _BYTES):
            raise ValueError("The encoder is not an ONNX file")
        size, at = _read_varint(message, at)
        end = at
        if kind == _BYTES:
            end += size
        yield number, message[at:end], message[start:end]


def _read_varint(message: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        value |= (message[at] & 0x7F) << shift
        at += 1
        if message[at - 1] < 0x80:
            break
    return value, at


def _encoded(number: int, content: bytes) -> bytes:
    head = bytearray([number << 3 | _BYTES])
    size = len(content)
    while size >= 0x80:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    head.append(size)
    return bytes(head) + content
