"""The settings of alerts."""

from typing import Annotated, Literal, get_args

from msgspec import Meta

from jarvis.core.settings.group import ClockTime, Group

AlertKind = Literal["permission", "question", "plan", "failure", "quota", "budget", "conflict", "result"]
AlertField = Literal["title", "branch", "model", "effort", "tokens", "duration"]

_PHONE_KINDS: tuple[AlertKind, ...] = ("permission", "question", "plan", "failure")


class AlertSettings(Group, frozen=True):
    muted: Annotated[bool, Meta(description="Hold back every alert.")] = False
    muted_projects: Annotated[tuple[str, ...], Meta(description="Projects whose alerts are held back.")] = ()
    presenting: Annotated[bool, Meta(description="Hide previews and speech, for sharing a screen.")] = False
    quiet_from: Annotated[ClockTime | None, Meta(description="When quiet hours begin, such as `22:00`.")] = None
    quiet_until: Annotated[ClockTime | None, Meta(description="When they end. They need both times.")] = None
    kinds: Annotated[tuple[AlertKind, ...], Meta(description="What raises an alert.")] = get_args(AlertKind)
    fields: Annotated[tuple[AlertField, ...], Meta(description="What an alert says of its session, in order.")] = (
        "title",
        "branch",
        "duration",
    )
    batch_seconds: Annotated[float, Meta(ge=0, description="How long results gather before one alert.")] = 5
    native: Annotated[bool, Meta(description="Use the system's notifications when the tray is not running.")] = True
    push_url: Annotated[
        str | None, Meta(description="An Apprise address for your phone, such as `ntfys://HOST/TOPIC`.")
    ] = None
    phone_after_seconds: Annotated[
        float, Meta(ge=0, description="How long an alert goes unanswered at the desk before it goes to the phone.")
    ] = 60
    phone_kinds: Annotated[tuple[AlertKind, ...], Meta(description="What may go to the phone.")] = _PHONE_KINDS
