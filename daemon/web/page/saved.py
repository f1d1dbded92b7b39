"""The user's keepers, ticks and options. They are kept in the state folder, for every tab."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dedupd.daemon.planners.review.picks import Pick
from dedupd.daemon.system import durable
from dedupd.daemon.system.locks import locked
from dedupd.index.storage.catalog import Catalog


class Saved:
    """One small JSON file. It is read at each use, since two servers may share it."""

    def __init__(self, path: str, catalog: Catalog) -> None:
        self._path, self._catalog = path, catalog

    def _read(self) -> dict[str, Any]:
        """A file that is damaged costs only choices on which nothing was done yet."""
        with suppress(FileNotFoundError, ValueError, TypeError, KeyError):
            saved = json.loads(Path(self._path).read_bytes())
            return {"options": dict(saved["options"]), "picks": dict(saved["picks"])}
        return {"options": {}, "picks": {}}

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Any]]:
        with locked(self._path + ".lock"):
            before = json.dumps(saved := self._read())
            yield saved
            if (after := json.dumps(saved)) != before:
                durable.write_file(self._path, after.encode())

    def options(self) -> dict[str, Any]:
        return dict(self._read()["options"])

    def set_options(self, options: Mapping[str, Any]) -> None:
        with self._changing() as saved:
            saved["options"] = dict(options)

    def picks(self, list_name: str) -> dict[str, Pick]:
        """By file id, the latest last."""
        return dict(self._read()["picks"].get(list_name, {}))

    def pick(self, list_name: str, changes: Mapping[str, Pick | None]) -> None:
        """None takes a pick back."""
        with self._changing() as saved:
            picks = saved["picks"].setdefault(list_name, {})
            for id, pick in changes.items():
                picks.pop(id, None)
                if pick:
                    picks[id] = pick

    def drop_outdated_picks(self) -> None:
        """Or another file that arrives under the same name would inherit one."""
        with self._changing() as saved:
            for picks in saved["picks"].values():
                for id in [id for id in picks if not self._catalog.entry_at(bytes.fromhex(id))]:
                    del picks[id]
