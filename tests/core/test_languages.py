import re
import shutil
import string
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from jarvis.core import languages
from jarvis.core.languages import LANGUAGES, Phrases, choose_language, language_written_in

FOLDER = Path(languages.__file__).parent
POLISH = """
[language]
script = "latin"
plurals = [
  { form = "one", from = 1, to = 1 },
  { form = "other", modulo = 100, from = 12, to = 14 },
  { form = "few", modulo = 10, from = 2, to = 4 },
]

[report]
runs = { one = "{0} przebieg", few = "{0} przebiegi", other = "{0} przebiegów" }
"""


def forms_in(language):
    """Return each phrase's forms, by section and key."""
    catalogue = tomllib.loads((FOLDER / f"{language}.toml").read_text(encoding="utf-8"))
    plurals = {rule["form"] for rule in catalogue.pop("language")["plurals"]} | {"other"}
    forms = {}
    for section, phrases in catalogue.items():
        for key, phrase in phrases.items():
            if isinstance(phrase, dict):
                assert phrase.keys() == plurals, (section, key)
                forms[section, key] = list(phrase.values())
            else:
                forms[section, key] = [phrase]
    return forms


def placeholders(text):
    fields = [field for _, field, _, _ in string.Formatter().parse(text) if field is not None]
    return {int(re.match(r"\d+", field)[0]) for field in fields}


@pytest.mark.parametrize("language", LANGUAGES)
def test_languages_agree_on_keys_and_placeholders(language):
    english = forms_in("en")
    translated = forms_in(language)
    assert translated.keys() == english.keys()
    for name, forms in translated.items():
        for form in forms:
            assert placeholders(form) == placeholders(english[name][0]), name


def test_the_first_value_chooses_the_plural_form():
    assert [Phrases("report")("runs", count) for count in (0, 1, 21)] == ["0 runs", "1 run", "21 runs"]
    russian = [Phrases("report", "ru")("runs", count) for count in (1, 3, 11, 21, 112)]
    assert russian == ["1 запуск", "3 запуска", "11 запусков", "21 запуск", "112 запусков"]


def test_a_section_overrides_the_shared_phrases_and_an_unknown_key_stands_for_itself():
    assert Phrases("telegram", "ru")("merged") == "слито"
    assert Phrases("report", "ru")("merged") == "Слито"
    assert Phrases("desktop", "ru")("hibernating") == "hibernating"


def test_auto_follows_the_locale(monkeypatch):
    monkeypatch.setenv("LC_ALL", "ru_RU.UTF-8")
    assert [choose_language("auto"), choose_language("en")] == ["ru", "en"]
    assert choose_language("auto", "rue_UA") == "en"
    assert [language_written_in("cyrillic", "en"), language_written_in("latin", "ru")] == ["ru", "en"]


def test_a_third_language_is_one_more_file(tmp_path):
    shutil.copytree(FOLDER.parent, tmp_path / "jarvis" / "core")
    shutil.copy(FOLDER.parents[1] / "__init__.py", tmp_path / "jarvis")
    (tmp_path / "jarvis/core/languages/pl.toml").write_text(POLISH, encoding="utf-8")
    script = """
import msgspec
from jarvis.core.languages import Phrases, choose_language
from jarvis.core.settings import Settings
say = Phrases("report", msgspec.convert({"language": "pl"}, Settings).language)
print(choose_language("auto", "pl_PL"), say("runs", 22), say("runs", 21), say("requests", 1), sep="|")
"""
    printed = subprocess.check_output([sys.executable, "-X", "utf8", "-c", script], cwd=tmp_path, encoding="utf-8")
    assert printed.strip().split("|") == ["pl", "22 przebiegi", "21 przebiegów", "Open in the inbox: 1 request"]
