"""What the groups of settings are made of."""

from typing import Annotated

import msgspec
from msgspec import Meta

ClockTime = Annotated[str, Meta(pattern=r"^([01]?\d|2[0-3]):[0-5]\d$")]
Dollars = Annotated[float, Meta(gt=0)]


class Group(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass
