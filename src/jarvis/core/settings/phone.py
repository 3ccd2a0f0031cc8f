"""The panel on other devices."""

from typing import Annotated

from msgspec import Meta

from jarvis.core.settings.group import Group

_Origin = Annotated[str, Meta(pattern=r"^[Hh][Tt][Tt][Pp][Ss]://[A-Za-z0-9][A-Za-z0-9.-]*(:[0-9]{1,5})?/?$")]


class PhoneSettings(Group, frozen=True):
    origin: Annotated[
        _Origin | None,
        Meta(
            description="The https address of your proxy, such as `https://mac.NAME.ts.net`. Unset, no device gets in."
        ),
    ] = None
