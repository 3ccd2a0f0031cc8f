"""Which models are on this machine, and which of them are in use."""

import shutil
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct

from jarvis.core.errors import InvalidError, JarvisError, NotFoundError
from jarvis.core.home import Home
from jarvis.core.languages import choose_language
from jarvis.core.settings import Settings, read_settings
from jarvis.voice.catalog import MODELS, SERVER, Kind, Model, find, voice_setting


class ModelView(Struct, frozen=True):
    """A model and its state. A `recommended` one belongs on the checklist of a first run."""

    name: str
    kind: Kind
    summary: str
    megabytes: int
    licence: str
    state: Literal["absent", "partial", "downloading", "downloaded", "included"]
    in_use: bool
    recommended: bool
    error: str | None = None


class ModelStore:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.home = home
        self.settings = settings
        self._root = home.root / Path(settings.voice.models_folder or "models").expanduser()

    @classmethod
    def of(cls, home: Home) -> "ModelStore":
        """Return the models of a home, for a command that has no daemon to hand it the settings."""
        return cls(home, read_settings(home.settings))

    @property
    def speaks_russian(self) -> bool:
        return choose_language(self.settings.language) == "ru"

    def folder(self, model: Model) -> Path:
        return self._root / model.name

    def has(self, model: Model) -> bool:
        if model.package:
            return find_spec(model.package) is not None
        return all((self.folder(model) / Path(file).name).is_file() for file in model.files)

    def named(self, name: str) -> Model:
        """Return the model with this name. The name of a kind stands for its configured model."""
        kind = name.casefold()
        if kind not in get_args(Kind):
            return find(name)
        if kind == "speech":
            return self._configured(voice_setting(russian=self.speaks_russian))
        first = next(model for model in MODELS if model.kind == kind)
        if first.setting:
            return self._configured(first.setting)
        return first

    def voice(self, *, russian: bool) -> Model | None:
        return self._usable(voice_setting(russian=russian))

    def recogniser(self, name: str | None = None) -> Model:
        if self.settings.voice.dictation.server_url and name in (None, SERVER.name):
            return SERVER
        if name == SERVER.name:
            raise InvalidError("The dictation server has no address. Set voice.dictation.server_url.")
        if name:
            return self.require(find(name, "dictation"))
        return self.local_recogniser()

    def local_recogniser(self) -> Model:
        """Return the recogniser on this machine, which confirms the wake word and stands in for a failed server."""
        return self._usable("voice.dictation.model") or self.require(self.named("dictation"))

    def require(self, model: Model) -> Model:
        if not self.has(model):
            raise JarvisError(f"{model.name} is not downloaded. Run `jarvis models download {model.name}`.")
        return model

    def setting_for(self, model: Model) -> str:
        if not model.setting:
            raise InvalidError(f"There is no choice of {model.kind} model.")
        return self.require(model).setting

    def delete(self, model: Model) -> None:
        if model.package:
            raise InvalidError(f"{model.name} is part of the voice extra, and goes only with it.")
        if not self.folder(model).exists():
            raise NotFoundError(f"{model.name} is not downloaded.")
        shutil.rmtree(self.folder(model))

    def listing(self) -> list[ModelView]:
        return [self._view(model) for model in MODELS]

    def _view(self, model: Model) -> ModelView:
        state: Literal["absent", "partial", "downloaded", "included"] = "absent"
        is_here = self.has(model)
        if is_here:
            state = "included" if model.package else "downloaded"
        elif any(self.folder(model).glob("*")):
            state = "partial"
        try:
            recommended = self.named(model.kind) == model
            if model.setting:
                in_use = self._usable(model.setting) == model
            else:
                in_use = is_here and recommended
        except NotFoundError:  # a mistake in the settings must not hide the list of right names
            recommended = False
            in_use = False
        return ModelView(
            model.name, model.kind, model.summary, model.megabytes, model.licence, state, in_use, recommended
        )

    def _configured(self, setting: str) -> Model:
        kind = next(model.kind for model in MODELS if model.setting == setting)
        return find(attrgetter(setting)(self.settings), kind)

    def _usable(self, setting: str) -> Model | None:
        """Return the configured model, or until that is downloaded, another one that is."""
        choices = (self._configured(setting), *(model for model in MODELS if model.setting == setting))
        return next(filter(self.has, choices), None)
