"""Actions that pair, list and revoke devices, and turn their notifications on."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct
from msgspec.structs import replace

from jarvis.core.actions import Params, action
from jarvis.core.errors import InvalidError, NotFoundError
from jarvis.core.feature import Context, Feature
from jarvis.core.gate import current_caller
from jarvis.phone.devices import Devices, PushSubscription
from jarvis.phone.push import WebPush

_OFF = (
    "Remote access is off. Put an https proxy in front of the panel, such as `tailscale serve`, "
    "and name it: jarvis settings phone.origin https://HOST"
)


class PairedDevice(Struct, frozen=True):
    id: str
    name: str
    paired_at: float
    notified: bool
    is_caller: bool


class PhoneState(Struct, frozen=True):
    """The state of remote access, which is off if there is no `origin`. While `pairing`, a code waits to be used."""

    origin: str | None
    pairing: bool
    devices: list[PairedDevice]


class DeviceInvitation(Struct, frozen=True):
    """`image` is a QR code of `url`, as a data address."""

    url: str
    code: str
    expires_at: float
    image: str


class OneDevice(Params, frozen=True):
    device: Annotated[str, Meta(description="Its id, or its name.")]


class SubscribeDevice(Params, frozen=True):
    unaudited: ClassVar[tuple[str, ...]] = ("subscription",)
    subscription: Annotated[PushSubscription | None, Meta(description="Null turns notifications off.")]


class Phone(Feature):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.devices = Devices(context)
        self.push = WebPush(context, self.devices)

    @action("phone.state", "private")
    async def state(self, params: Params) -> PhoneState:
        """Show the public address, and the devices that are paired."""
        listed = [
            PairedDevice(each.id, each.name, each.paired_at, bool(each.push), each.caller == current_caller())
            for each in sorted(self.devices.all.values(), key=lambda device: device.paired_at)
        ]
        return PhoneState(self.devices.origin(), self.devices.is_inviting(), listed)

    @action("phone.pair", "private")
    async def pair(self, params: Params) -> DeviceInvitation:
        """Get a code that pairs one device. It works once, for five minutes."""
        import segno

        origin = self.devices.origin()
        if not origin:
            raise InvalidError(_OFF)
        code, expires_at = self.devices.invite()
        url = f"{origin}/#/pair/{code}"  # a fragment reaches no proxy's log
        return DeviceInvitation(url, code, expires_at, segno.make_qr(url).svg_data_uri(light="#fff", omitsize=True))

    @action("phone.revoke", "private")
    async def revoke(self, params: OneDevice) -> PhoneState:
        """Shut a device out at once, and stop its notifications."""
        wanted = params.device.casefold()
        found = [each for each in self.devices.all.values() if wanted in (each.id, each.name.casefold())]
        if not found:
            raise NotFoundError(f"No device is called {params.device!r}. See `jarvis phone`.")
        if len(found) > 1:
            raise InvalidError(f"Several devices have that name. Give an id: {', '.join(each.id for each in found)}.")
        self.devices.revoke(found[0])
        return await self.state(Params())

    @action("phone.push_key", "private")
    async def push_key(self, params: Params) -> str:
        """Return the VAPID public key, which a browser needs in order to subscribe."""
        return await self.push.public_key()

    @action("phone.subscribe", "private")
    async def subscribe(self, params: SubscribeDevice) -> PhoneState:
        """Send alerts to this Web Push subscription. Only a paired device may call it."""
        device = next((each for each in self.devices.all.values() if each.caller == current_caller()), None)
        if not device:
            raise InvalidError("Only a paired device can turn its notifications on or off.")
        for other in list(self.devices.all.values()):  # a browser that was paired again would hear everything twice
            if other.push and other.push == params.subscription and other is not device:
                self.devices.save(replace(other, push=None))
        self.devices.save(replace(device, push=params.subscription))
        return await self.state(Params())
