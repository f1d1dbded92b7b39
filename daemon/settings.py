"""Settings: flags, then DEDUPD_* variables, then TOML, then defaults."""

import difflib
import json
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
)
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import resolved, slashed
from dedupd.index.comparison import Search
from dedupd.index.errors import DedupdError
from dedupd.index.limits import Limits
from dedupd.index.storage.bands import MAX_RADIUS

_PREFIX = "DEDUPD_"
_PATH_KEYS = (
    *("watch", "prefer", "inboxes", "state_dir", "quarantine_dir"),
    *("inbox", "certificate", "key", "to"),
)


def _real(path: str) -> str:
    if not path or "\0" in path:
        raise ValueError("must name a folder")
    return resolved(path)


def address_of(listen: str) -> tuple[str, int]:
    host, _, port = listen.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError("must be HOST:PORT, such as 127.0.0.1:8765")
    return host.strip("[]"), int(port)


def _listen(listen: str) -> str:
    address_of(listen)
    return listen


def _host(name: str) -> str:
    """As a browser sends it. People paste a whole address, so that is taken too."""
    if not (host := urlsplit(name if "//" in name else "//" + name).hostname) or "*" in host:
        raise ValueError("must be a host's name, such as photos.example.com")
    return host.rstrip(".").encode("idna").decode()


def _base_path(path: str) -> str:
    return "".join(f"/{step}" for step in path.split("/") if step)


# Not pydantic's str, which refuses the surrogates that stand for a name's undecodable bytes.
def _folder(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("must be a folder's name, in quotes")
    return _real(value)


def _file(value: Any) -> str:
    """Links are not followed yet, since renewing a certificate points them elsewhere."""
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError("must be a file's name, in quotes")
    return os.path.abspath(os.path.expanduser(value))


def _urls(value: Any) -> Any:
    """One URL, or a list of them, which in the environment is JSON."""
    if not isinstance(value, str):
        return value
    return json.loads(value) if value.lstrip().startswith("[") else [value]


def is_pattern(entry: str) -> bool:
    """Of an entry in `protect`. Any other names a folder, which has to exist."""
    is_a_path = os.path.isabs(entry) or slashed(entry).startswith(("/", "~", "./", "../"))
    return not is_a_path or any(sign in entry for sign in "*?[")


def _protected(entries: list[Any]) -> list[str]:
    """A pattern that names a folder from here, as `Photos` or `/srv/[2019]` may, is both."""
    folders = [(entry, _folder(entry)) for entry in entries]
    found = [folder for entry, folder in folders if not is_pattern(entry) or os.path.isdir(folder)]
    return [*found, *filter(is_pattern, entries)]


Folder = Annotated[Any, AfterValidator(_folder)]
FileName = Annotated[Any, AfterValidator(_file)]
Radius = Annotated[int, Field(ge=0, le=MAX_RADIUS)]
Seconds = Annotated[float, Field(gt=0, le=1e8)]

# `import` is a word of Python. An alias gets no prefix in the environment, so both are given.
_IMPORT = AliasChoices("import", _PREFIX + "IMPORT")


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class MatchSettings(_Table):
    """The `[match]` table."""

    radius: Radius = 6
    similar_radius: Radius = 6
    recoloured: bool = False
    across_owners: bool = False

    @property
    def search(self) -> Search:
        return Search(self.radius, self.similar_radius, self.recoloured)


class HttpSettings(_Table):
    """The `[http]` table."""

    listen: Annotated[str, AfterValidator(_listen)] | None = None
    certificate: FileName | None = None
    key: FileName | None = None
    inbox: Folder | None = None
    max_upload_mb: int = Field(256, gt=0, le=1024)
    hosts: list[Annotated[str, AfterValidator(_host)]] = []
    base_path: Annotated[str, AfterValidator(_base_path)] = ""


class SemanticSettings(_Table):
    """The `[semantic]` table."""

    enabled: bool = False
    model: str = Field("facebook/dinov2-small", min_length=1)
    threshold: float | None = Field(None, gt=0, le=1)


class ImportSettings(_Table):
    """The `[import]` table."""

    to: Folder | None = None
    layout: str | None = None


class Settings(BaseSettings):
    """config.example.toml explains each key."""

    model_config = SettingsConfigDict(
        env_prefix=_PREFIX,
        env_nested_delimiter="__",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
    )

    watch: list[Folder] = []
    prefer: list[Folder] = []
    inboxes: list[Folder] = []
    protect: Annotated[list[Any], AfterValidator(_protected)] = []
    exclude: list[str] = []
    state_dir: Folder = Field(default_factory=lambda: native.own_folder("state"))
    quarantine_dir: Folder | None = None
    settle_seconds: float = Field(3, ge=0, le=1e8)
    rescan_seconds: Seconds = 3600
    poll_seconds: Seconds = 120
    retention_days: float | None = Field(None, gt=0, le=1e5)
    scrub_days: float | None = Field(None, gt=0, le=1e5)
    workers: int = Field(0, ge=0, le=256)
    memory_mb: int | None = Field(None, ge=64)
    decode_seconds: Seconds = 120
    notify: Annotated[list[SecretStr], NoDecode, BeforeValidator(_urls)] = []
    notify_digest_seconds: Seconds = 3600
    notify_desktop: bool = True
    match: MatchSettings = Field(default_factory=dict, validate_default=True)
    importing: ImportSettings = Field(
        default_factory=dict, validate_default=True, validation_alias=_IMPORT
    )
    http: HttpSettings = Field(default_factory=dict, validate_default=True)
    semantic: SemanticSettings = Field(default_factory=dict, validate_default=True)

    @property
    def limits(self) -> Limits:
        return Limits(self.memory_mb << 20) if self.memory_mb else Limits()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        assert isinstance(init_settings, InitSettingsSource)
        from_file = InitSettingsSource(settings_cls, init_settings.init_kwargs.pop("from_file", {}))
        return init_settings, env_settings, from_file


def keys(model: type[BaseModel] = Settings) -> Iterator[str]:
    for attribute, field in model.model_fields.items():
        name = "import" if attribute == "importing" else attribute
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from (f"{name}.{key}" for key in keys(field.annotation))
        else:
            yield name


def config_named(option: str | None) -> str | None:
    return option or os.environ.get(_PREFIX + "CONFIG")


def load(config: str | None = None, **flags: Any) -> Settings:
    named = config_named(config)
    default = os.path.join(native.own_folder("config"), "config.toml")
    path = os.path.expanduser(named or default)
    from_file = _read(path) if named or os.path.lexists(path) else {}
    _refuse_misspelt_variables()
    given = {key: value for key, value in flags.items() if value is not None}
    try:
        return Settings(**given, from_file=from_file)  # type: ignore[call-arg]
    except ValidationError as error:
        raise DedupdError(_explain(error, path, given)) from None
    except SettingsError as error:
        raise DedupdError(f'{error}; a list in the environment is JSON, like ["/photos"]') from None


def _read(path: str) -> dict[str, Any]:
    try:
        table = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except OSError as error:
        raise DedupdError(f"cannot read the config file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise DedupdError(f"the config file {path} is not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise DedupdError(f"the config file {path} is not valid TOML: {error}") from None
    anchored: dict[str, Any] = _anchored(table, os.path.dirname(os.path.abspath(path)))
    return anchored


def _anchored(value: Any, folder: str, key: str = "") -> Any:
    """Keys in lower case, and relative paths starting at the config file."""
    if isinstance(value, dict):
        return {name.lower(): _anchored(item, folder, name.lower()) for name, item in value.items()}
    if key == "protect" and isinstance(value, list) and all(isinstance(v, str) for v in value):
        places = [(each, _anchored(each, folder, "watch")) for each in value]
        found = [place for each, place in places if not is_pattern(each) or os.path.isdir(place)]
        return [*found, *filter(is_pattern, value)]
    if isinstance(value, list):
        return [_anchored(item, folder, key) for item in value]
    is_path = key in _PATH_KEYS or (key == "model" and str(value).startswith("."))
    if is_path and isinstance(value, str) and value:
        return os.path.join(folder, os.path.expanduser(value))
    return value


def _variable(key: str) -> str:
    return _PREFIX + key.upper().replace(".", "__")


def _refuse_misspelt_variables() -> None:
    """Only near misses: containers define such variables as DEDUPD_PORT by themselves."""
    for name in os.environ:
        if name.upper().startswith(_PREFIX):
            key = name[len(_PREFIX) :].lower().replace("__", ".")
            meant = difflib.get_close_matches(key, list(keys()), 1, 0.8)
            if meant and meant[0] != key:
                raise DedupdError(f"unknown setting {name}; did you mean {_variable(meant[0])}?")


def _explain(error: ValidationError, path: str, flags: dict[str, Any]) -> str:
    problem = error.errors()[0]
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    where = _variable(key) if _variable(key) in os.environ else path
    where = "the command line" if key in flags else where
    if problem["type"] == "extra_forbidden":
        names = {known.rpartition(".")[2]: known for known in keys()} | {k: k for k in keys()}
        meant = difflib.get_close_matches(key, names, 1) or difflib.get_close_matches(
            key.rpartition(".")[2], names, 1
        )
        remedy = f"did you mean {names[meant[0]]}?" if meant else "see config.example.toml"
        return f"unknown setting {key} in {where}; {remedy}"
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if key == "notify":  # its URLs hold secrets
        return f'bad value for notify in {where}: it should be like ["ntfys://topic"]'
    return f"bad value {problem['input']!r} for {key} in {where}: it {message}"
