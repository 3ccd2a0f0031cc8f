"""The look of the assistant's page. A bad value is clamped or ignored, so a turn never fails on one."""

import math
import re
import secrets
from pathlib import Path
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.core.events import Event
from jarvis.core.feature import Context, Feature
from jarvis.core.reading import bounded, read_bytes

ScreenPart = Literal["orb", "transcript", "status", "sessions", "build", "hints"]
Effect = Literal["glitch", "pulse", "scan", "shake", "flash"]
Shape = Literal["ring", "sphere", "wire"]
Clearing = Literal["panels", "transcript", "all"]

COLOURS = {
    "red": "#ff4545",
    "orange": "#ff8c2e",
    "amber": "#ffb020",
    "gold": "#f5c542",
    "yellow": "#ffe53d",
    "lime": "#a8f03a",
    "green": "#35d97c",
    "mint": "#8cf5c8",
    "teal": "#1fc7b6",
    "turquoise": "#38e0d0",
    "cyan": "#2fdcff",
    "blue": "#3f86ff",
    "navy": "#3350c8",
    "indigo": "#6a5cff",
    "violet": "#9b6bff",
    "purple": "#b052ff",
    "lavender": "#c4a8ff",
    "magenta": "#ff45dc",
    "pink": "#ff7ab8",
    "crimson": "#e0244c",
    "coral": "#ff7a66",
    "brown": "#b07a4a",
    "white": "#f4f7ff",
    "silver": "#c3cad6",
    "grey": "#8d96a5",
    "black": "#30343d",
}
_STEP = 1.3
_MOST_IMAGES = 8
_IMAGE_BYTES = 5 << 20
_BRIGHTEST_BACKGROUND = 48
_SIGNATURES = {rb"\x89PNG": "png", rb"\xff\xd8\xff": "jpeg", rb"GIF8": "gif", rb"(?s)RIFF....WEBP": "webp"}
_BRAIN = ("assistant",)


class OrbitImage(Struct, frozen=True):
    """An image that circles the orb. `screen.image` gives its content."""

    id: str
    name: str


class ScreenLook(Struct, frozen=True):
    """The look of the page. Colours are `#rrggbb`, and null means the page's own, which follows the orb's phase."""

    colour: str | None = None
    background: str | None = None
    scale: float = 1
    glow: float = 1
    spin: float = 1
    shape: Shape = "ring"
    hidden: tuple[ScreenPart, ...] = ()
    orbit: tuple[OrbitImage, ...] = ()


class ScreenChanged(Event, frozen=True, tag="screen.changed"):
    """The look of the assistant's page changed. Never stored."""

    look: ScreenLook


class ScreenEffect(Event, frozen=True, tag="screen.effect"):
    """The page plays this once. Never stored."""

    effect: Effect


class ScreenCleared(Event, frozen=True, tag="screen.cleared"):
    """The page puts away its cards, its transcript or both. Nothing is forgotten. Never stored."""

    what: Clearing


class ScreenRecolour(Params, frozen=True):
    colour: Annotated[str | None, Meta(description="Of the orb and accents: a common name, or `#rrggbb`.")] = None
    background: Annotated[str | None, Meta(description="Likewise. It is darkened, to keep the text legible.")] = None


class ScreenResize(Params, frozen=True):
    direction: Annotated[str | None, Meta(description="`up` or `down`, by a step.")] = None
    scale: Annotated[float | None, Meta(description="0.2 to 3.")] = None
    glow: Annotated[float | None, Meta(description="0 to 3.")] = None
    spin: Annotated[float | None, Meta(description="0 to 5.")] = None
    shape: Annotated[str | None, Meta(description="`ring`, `sphere` or `wire`.")] = None


class ScreenPlay(Params, frozen=True):
    effect: Annotated[str, Meta(description="`glitch`, `pulse`, `scan`, `shake` or `flash`.")] = "pulse"


class ScreenClear(Params, frozen=True):
    what: Annotated[str, Meta(description="`panels`, `transcript` or `all`.")] = "all"


class ScreenParts(Params, frozen=True):
    show: Annotated[tuple[str, ...], Meta(description=f"Of: {', '.join(get_args(ScreenPart))}.")] = ()
    hide: tuple[str, ...] = ()


class ScreenOrbit(Params, frozen=True):
    add: Annotated[str | None, Meta(description="The full path of a PNG, JPEG, GIF or WebP file.")] = None
    remove: Annotated[str | None, Meta(description="An image's id or name, or `all`.")] = None


class OneOrbitImage(Params, frozen=True):
    id: str


class OrbitImageData(Struct, frozen=True):
    mime: str
    data: bytes


class Screen(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.look = ScreenLook()
        self._paths: dict[str, Path] = {}

    @action("screen.recolour", "control", roles=_BRAIN)
    async def recolour(self, params: ScreenRecolour) -> ScreenLook:
        """Change the colours of the assistant's page."""
        wanted = _hex(params.background)
        background = self.look.background
        if wanted:
            background = _darkened(wanted)
        return self._show(colour=_hex(params.colour) or self.look.colour, background=background)

    @action("screen.resize", "control", roles=_BRAIN)
    async def resize(self, params: ScreenResize) -> ScreenLook:
        """Change the orb's size, glow, spin or shape."""
        look = self.look
        stepped = look.scale * {"up": _STEP, "down": 1 / _STEP}.get((params.direction or "").lower(), 1)
        shape = (params.shape or "").lower()
        if shape not in get_args(Shape):
            shape = look.shape
        return self._show(
            scale=_clamped(params.scale, stepped, 0.2, 3),
            glow=_clamped(params.glow, look.glow, 0, 3),
            spin=_clamped(params.spin, look.spin, 0, 5),
            shape=shape,
        )

    @action("screen.effect", "control", roles=_BRAIN)
    async def effect(self, params: ScreenPlay) -> None:
        """Play an effect on the assistant's page, once."""
        known = (effect for effect in get_args(Effect) if effect == params.effect.lower())
        self.context.journal.flash(ScreenEffect(next(known, "pulse")))

    @action("screen.clear", "control", roles=_BRAIN)
    async def clear(self, params: ScreenClear) -> ScreenLook:
        """Clear the assistant's page. Nothing is forgotten."""
        what: Clearing = next((what for what in get_args(Clearing) if what == params.what.lower()), "all")
        self.context.journal.flash(ScreenCleared(what))
        if what == "transcript":
            return self.look
        return self._show(orbit=())

    @action("screen.reset", "control", roles=_BRAIN)
    async def reset(self, params: Params) -> ScreenLook:
        """Restore the usual look of the assistant's page. Its content stays."""
        self.look = ScreenLook(orbit=self.look.orbit)
        return self._show()

    @action("screen.parts", "control", roles=_BRAIN)
    async def parts(self, params: ScreenParts) -> ScreenLook:
        """Show or hide parts of the assistant's page."""
        hidden = {*self.look.hidden, *map(str.lower, params.hide)} - set(map(str.lower, params.show))
        return self._show(hidden=tuple(part for part in get_args(ScreenPart) if part in hidden))

    @action("screen.orbit", "private", roles=_BRAIN)
    async def orbit(self, params: ScreenOrbit) -> ScreenLook:
        """Put a local image in orbit around the orb, or take one away. The newest eight stay."""
        orbit = [image for image in self.look.orbit if params.remove not in (image.id, image.name, "all")]
        if params.add:
            path = Path(params.add).expanduser()
            _read_image(path)
            orbit.append(OrbitImage(secrets.token_hex(4), path.name))
            self._paths[orbit[-1].id] = path
        return self._show(orbit=tuple(orbit[-_MOST_IMAGES:]))

    @action("screen.image", "private")
    async def image(self, params: OneOrbitImage) -> OrbitImageData:
        """Return the content of an image that is in orbit, in base64."""
        if params.id not in self._paths:
            raise NotFoundError("That image is not in orbit.")
        return _read_image(self._paths[params.id])

    def _show(self, **changes: object) -> ScreenLook:
        self.look = replace(self.look, **changes)
        self._paths = {image.id: self._paths[image.id] for image in self.look.orbit}
        self.context.journal.flash(ScreenChanged(self.look))
        return self.look


def _hex(colour: str | None) -> str | None:
    name = (colour or "").strip().lower().replace("gray", "grey")
    if re.fullmatch(r"#[0-9a-f]{6}", name):
        return name
    if re.fullmatch(r"#[0-9a-f]{3}", name):
        return re.sub(r"(\w)", r"\1\1", name)
    return COLOURS.get(name.rpartition(" ")[2])


def _darkened(colour: str) -> str:
    channels = bytes.fromhex(colour[1:])
    brightest = max(*channels, _BRIGHTEST_BACKGROUND)
    return "#" + bytes(channel * _BRIGHTEST_BACKGROUND // brightest for channel in channels).hex()


def _clamped(value: float | None, otherwise: float, least: float, most: float) -> float:
    if value is None or math.isnan(value):
        value = otherwise
    return round(min(max(value, least), most), 3)


def _read_image(path: Path) -> OrbitImageData:
    try:
        if not path.is_absolute() or not bounded(path, path.is_file):
            raise InvalidError(f"{path} is not the full path of a file on this machine. Web addresses are not loaded.")
        data = read_bytes(path, _IMAGE_BYTES + 1)
    except OSError as error:
        raise InvalidError(f"Cannot read that image: {error.strerror}.") from error
    kind = next((kind for signature, kind in _SIGNATURES.items() if re.match(signature, data)), None)
    if not kind or len(data) > _IMAGE_BYTES:
        raise InvalidError(f"{path.name} is not a PNG, JPEG, GIF or WebP image of up to 5 MiB.")
    return OrbitImageData(f"image/{kind}", data)
