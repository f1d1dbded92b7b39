import os
import re
import tomllib
from pathlib import Path

import pytest
from systems import IS_WINDOWS, set_home

from dedupd.daemon.settings import keys, load
from dedupd.index.errors import DedupdError

EXAMPLE = Path(__file__).parents[2] / "config.example.toml"


def loaded(tmp_path, text, encoding="utf-8", **flags):
    (tmp_path / "c.toml").write_bytes(text.encode(encoding))
    return load(str(tmp_path / "c.toml"), **flags)


def test_the_example_shows_the_defaults_and_explains_every_key(tmp_path):
    assert load(str(EXAMPLE)) == load()
    text = EXAMPLE.read_text("utf-8").replace("\n#: ", "\n")
    table = tomllib.loads(text)
    shown = [k for k, v in table.items() if not isinstance(v, dict)]
    shown += [f"{k}.{key}" for k, v in table.items() if isinstance(v, dict) for key in v]
    assert sorted(shown) == sorted(keys())
    assert len(re.findall(r"^# .*\n\w+ = ", text, re.M)) == len(shown)
    assert loaded(tmp_path, text).retention_days == 90


def test_flags_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    monkeypatch.setenv("DEDUPD_STATE_DIR", "/from/variable")
    monkeypatch.setenv("DEDUPD_MATCH__RADIUS", "4")
    monkeypatch.setenv("DEDUPD_PORT", "tcp://set-by-a-container")
    text = "state_dir = '/from/file'\n[match]\nradius = 2\nrecoloured = true"
    assert loaded(tmp_path, text).state_dir == os.path.abspath("/from/variable")
    settings = loaded(tmp_path, text, state_dir="/from/flag")
    assert settings.state_dir == os.path.abspath("/from/flag")
    assert (settings.match.radius, settings.match.recoloured) == (4, True)


def test_a_file_as_people_save_it_is_read(tmp_path, monkeypatch):
    set_home(monkeypatch, tmp_path / "home")
    settings = loaded(
        tmp_path, "\ufeffWatch = ['~/Pictures/', 'near']\r\n[Match]\r\nRadius = 2\r\n"
    )
    base = tmp_path.resolve()
    assert settings.watch == [str(base / "home/Pictures"), str(base / "near")]
    assert settings.match.radius == 2


def test_the_default_file_and_state_folder_are_where_the_system_wants_them(tmp_path):
    config, state = "xdg-config/dedupd", "xdg-state/dedupd"
    if IS_WINDOWS:
        config, state = "app-data/dedupd/config", "app-data/dedupd/state"
    (tmp_path / config).mkdir(parents=True)
    (tmp_path / config / "config.toml").write_text("workers = 7")
    assert (load().workers, load().state_dir) == (7, str(tmp_path.resolve() / state))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("setle_seconds = 3", "setle_seconds in .*did you mean settle_seconds"),
        ("[match]\nradios = 3", "match.radios .*did you mean match.radius"),
        ("radius = 3", "did you mean match.radius"),
        ("[match]\nradius = 9", "9 for match.radius"),
        ("settle_seconds = 'soon'", "'soon' for settle_seconds"),
        ("settle_seconds = nan", "settle_seconds"),
        ("watch = '/photos'", "watch"),
        ("watch = ['']", "watch"),
        ("[http]\nlisten = '8765'", "HOST:PORT"),
        ("watch = [", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_in_one_line(tmp_path, text, words):
    with pytest.raises(DedupdError, match=words) as raised:
        loaded(tmp_path, text)
    assert "\n" not in str(raised.value)


def test_utf_16_is_named_as_the_cause(tmp_path):
    with pytest.raises(DedupdError, match="UTF-8"):
        loaded(tmp_path, "workers = 1", "utf-16")


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("DEDUPD_SETLE_SECONDS", "1", "DEDUPD_SETTLE_SECONDS"),
        ("DEDUPD_MATCH_RADIUS", "1", "DEDUPD_MATCH__RADIUS"),
        ("DEDUPD_WORKERS", "many", "DEDUPD_WORKERS"),
        ("DEDUPD_WATCH", "/photos", "JSON"),
        ("DEDUPD_CONFIG", "/absent.toml", "absent.toml"),
    ],
)
def test_a_mistake_in_the_environment_is_named(monkeypatch, name, value, words):
    monkeypatch.setenv(name, value)
    with pytest.raises(DedupdError, match=words):
        load()


@pytest.mark.parametrize("key", ["protect", "quarantine_dir"])
def test_a_folder_that_is_named_must_exist(world, key):
    missing = world.root / "misspelt/folder"
    world.configure(**{key: [missing] if key == "protect" else missing})
    assert "misspelt" in world.cli("run", "--once", world.root, code=2).err
