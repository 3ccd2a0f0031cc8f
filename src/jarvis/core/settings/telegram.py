"""The Telegram bot."""

from typing import Annotated

from msgspec import Meta

from jarvis.core.settings.group import Group


class TelegramSettings(Group, frozen=True):
    button_minutes: Annotated[float, Meta(gt=0, le=1440, description="How long a request's buttons work.")] = 60
    server: Annotated[
        str, Meta(pattern="^https?://", description="Change it only for a Bot API server of your own.")
    ] = "https://api.telegram.org"
