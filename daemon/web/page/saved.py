"""The user's keepers, ticks and options. They are kept in the state folder, for every tab."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dedupd.daemon.planners.review.picks import Pick, Picks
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

    def picks(self, list_name: str) -> Picks:
        """The latest last."""
        saved = self._read()["picks"].get(list_name, {})
        return {id: Pick(pick) for id, pick in saved.items() if pick in list(Pick)}

    def pick(self, list_name: str, changes: Picks) -> None:
        with self._changing() as saved:
            others = saved["picks"].get(list_name, {}).items()
            saved["picks"][list_name] = {k: v for k, v in others if k not in changes} | {**changes}

    def forget_picks(self, list_name: str) -> None:
        with self._changing() as saved:
            saved["picks"].pop(list_name, None)

    def drop_outdated_picks(self) -> None:
        """Or another file that arrives under the same name would inherit one."""
        with self._changing() as saved:
            for picks in saved["picks"].values():
                for id in [id for id in picks if not self._catalog.entry_at(bytes.fromhex(id))]:
                    del picks[id]
