import pytest

from jarvis.core.settings import SettingsFile


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"port": "high"}', "port must be a whole number, such as 20."),
        ('{"budgets": {"day": 0}}', "budgets.day must be above 0."),
        ('{"alerts": {"quiet_from": "10pm"}}', "alerts.quiet_from must be a time of day, such as 22:00."),
        ('{"keep_ended_hours": "2h"}', "keep_ended_hours must be a number, such as 20 or 2.5."),
        ('{"fleet": {"dry_rnu": true}}', "fleet.dry_rnu is not known here."),
        (
            '{"fleet": {"judges": ["claude"]}}',
            'Each item of fleet.judges must be names with their values, as in {"lane": ...}. '
            "The names are: lane, model, effort, calls_per_hour.",
        ),
        ("[]", "The input must be names with their values."),
    ],
)
def test_a_mistake_in_the_file_is_told_in_words(tmp_path, text, said):
    path = tmp_path / "settings.json"
    path.write_text(text)
    settings = SettingsFile(path, print)
    settings.current()
    assert settings.error == f"{path}: {said}"


@pytest.mark.parametrize("daemon", [False, True])
def test_a_change_keeps_the_rest_of_the_file_and_a_mistake_changes_nothing(machine, daemon):
    machine.state.claim()
    machine.state.settings.write_bytes(b'\xef\xbb\xbf{\r\n\t"port": 0\r\n}\r\n')
    if daemon:
        machine.start_daemon()
    assert machine.jarvis("settings", "resume.stop_at", "07:30").stdout == '"07:30"\n'
    saved = b'\xef\xbb\xbf{\r\n\t"port": 0,\r\n\t"resume": {\r\n\t\t"stop_at": "07:30"\r\n\t}\r\n}\r\n'
    assert machine.state.settings.read_bytes() == saved
    assert "resume.stop_at must be a time of day" in machine.refused("settings", "resume.stop_at", "25:00")
    assert "Did you mean resume.enabled?" in machine.refused("settings", "resume.enable", "true")
    assert machine.state.settings.read_bytes() == saved
    assert machine.jarvis("settings", "resume.stop_at", "null").stdout == "null\n"


@pytest.mark.parametrize("daemon", [False, True])
def test_agents_may_takes_no_new_name_that_is_no_action(machine, daemon):
    machine.state.claim()
    machine.state.settings.write_text('{"port": 0, "agents_may": ["gone.lines"]}')
    if daemon:
        machine.start_daemon()
    assert "did you mean sessions.reply?" in machine.refused("settings", "agents_may", '["session.reply"]')
    assert machine.json("settings", "agents_may", '["gone.lines", "fleet.stop"]') == ["gone.lines", "fleet.stop"]


@pytest.mark.parametrize(
    ("text", "place"),
    [('{"fleet": {"dry_run": true},}', "line 1"), ('{"fleet": {"dry_run": true}, "langauge": "en"}', "langauge")],
)
def test_the_daemon_does_not_start_on_the_defaults_when_the_file_has_a_mistake(machine, text, place):
    machine.state.claim()
    machine.state.settings.write_text(text)
    assert place in machine.refused("daemon", timeout=20)
    assert place in machine.refused("run", "Hello")
    assert not machine.client.is_running()


def test_a_process_that_starts_during_a_mistake_gets_the_daemons_last_good_values(machine):
    machine.state.claim()
    machine.state.settings.write_text('{"port": 0}')
    machine.start_daemon()
    machine.jarvis("settings", "fleet.dry_run", "true")
    machine.state.settings.write_text("{")
    assert SettingsFile(machine.state.settings, print).current().fleet.dry_run
