"""The language catalogue: what alerts, speech, the assistant, the desktop, Telegram and the morning report say.

Each language is one TOML file in this folder, named by its code, and `en.toml` explains the format. A file is read
when one of its phrases is first needed.
"""

import functools
import os
from typing import TYPE_CHECKING, Any, Literal

ENGLISH = "en"

_FOLDER = os.path.dirname(__file__)
_SHARED_SECTION = "common"

LANGUAGES = tuple(sorted(name.removesuffix(".toml") for name in os.listdir(_FOLDER) if name.endswith(".toml")))

if TYPE_CHECKING:
    Language = str
    LanguageSetting = str
else:  # settings and actions accept exactly the languages that have a file
    Language = Literal[LANGUAGES]
    LanguageSetting = Literal[("auto", *LANGUAGES)]


class Phrases:
    """One section of the catalogue in one language. `Phrases("alerts", "en")("result", "api")` is "api is done"."""

    def __init__(self, section: str, language: str = ENGLISH) -> None:
        self.section = section
        self.language = language

    def __call__(self, key: str, *values: object) -> str:
        """Return a phrase with its values filled in. The first value chooses among plural forms.

        A phrase that this language lacks is given in English. A key that English lacks too, such as a status from a
        newer daemon, is returned as it is.
        """
        section = self.section
        if key not in _load(ENGLISH)[section]:
            section = _SHARED_SECTION
        for language in (self.language, ENGLISH):
            phrase = _load(language).get(section, {}).get(key)
            if isinstance(phrase, dict):
                phrase = phrase.get(_plural_form(language, values[0]), phrase["other"])
            if phrase is not None:
                return str(phrase.format(*values))
        return key


def choose_language(setting: str, locale: str | None = None) -> str:
    """Return the language for a value of the `language` setting.

    "auto" follows `locale`, such as "ru_RU.UTF-8", which by default comes from the environment.
    """
    if setting != "auto":
        return setting
    if locale is None:
        locale = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG") or ""
    code = locale.partition(".")[0].partition("_")[0]
    if code in LANGUAGES:
        return code
    return ENGLISH


def language_written_in(script: str, preferred: str) -> str:
    """Return a language that uses `script`, such as "cyrillic". That is `preferred` if it fits, and then English."""
    for language in (preferred, ENGLISH, *LANGUAGES):
        if _load(language)["language"]["script"] == script:
            return language
    return preferred


def _plural_form(language: str, count: Any) -> str:
    for rule in _load(language)["language"]["plurals"]:
        number = count
        if "modulo" in rule:
            number = count % rule["modulo"]
        if rule["from"] <= number <= rule["to"]:
            return str(rule["form"])
    return "other"


@functools.cache
def _load(language: str) -> dict[str, dict[str, Any]]:
    import tomllib

    with open(os.path.join(_FOLDER, f"{language}.toml"), "rb") as file:
        return tomllib.load(file)
