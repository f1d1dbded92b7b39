"""The user's keepers, ticks and options. They are kept in the state folder, for every tab."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dedupd.daemon.planners.review.picks import Pick, Picks
from dedupd.daemon.system import durable
from dedupd.daemon.system.locks import locked
from dedupd.index import system
from dedupd.index.storage.catalog import Catalog


class Saved:
    """One small JSON file. It is read at each use, since two servers may share it."""

    def __init__(self, path: str, catalog: Catalog) -> None:
        self._path, self._catalog = path, catalog

    def _read(self) -> dict[str, Any]:
        """A file that is damaged costs only choices on which nothing was done yet."""
        with suppress(FileNotFoundError, ValueError, TypeError, KeyError, AttributeError):
            saved = json.loads(Path(self._path).read_bytes())
            picks = {name: dict(each) for name, each in dict(saved["picks"]).items()}
            if "digests" not in saved:
                saved["digests"] = self._digests_as_of(system.stat(self._path).st_mtime_ns, picks)
            digests = {name: dict(saved["digests"].get(name, {})) for name in picks}
            return {"options": dict(saved["options"]), "picks": picks, "digests": digests}
        return {"options": {}, "picks": {}, "digests": {}}

    def _digests_as_of(self, saved_at: int, picks: dict[str, Any]) -> dict[str, dict[str, str]]:
        """An earlier version saved none. Its picks are of the files that have not changed since."""

        def is_unchanged(id: str) -> bool:
            entry = self._catalog.entry_at(bytes.fromhex(id))
            return bool(entry and entry.stamp.ctime_ns <= saved_at)

        return {
            name: {id: self._digest_at(id) for id in ids if is_unchanged(id)}
            for name, ids in picks.items()
        }

    def _digest_at(self, id: str) -> str:
        entry = self._catalog.entry_at(bytes.fromhex(id))
        fingerprint = entry and self._catalog.picture(entry.picture)
        return fingerprint.digest.hex() if fingerprint else ""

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
        """The latest last. Another picture at the same path inherits none that moves a file."""
        saved = self._read()
        digests = saved["digests"].get(list_name, {})

        def is_of_that_picture(id: str) -> bool:
            return bool(digests.get(id) and digests[id] == self._digest_at(id))

        return {
            id: Pick(pick)
            for id, pick in saved["picks"].get(list_name, {}).items()
            if pick == Pick.STAYS or (pick in list(Pick) and is_of_that_picture(id))
        }

    def pick(self, list_name: str, changes: Picks) -> None:
        with self._changing() as saved:
            others = saved["picks"].get(list_name, {}).items()
            saved["picks"][list_name] = {k: v for k, v in others if k not in changes} | {**changes}
            saved["digests"].setdefault(list_name, {}).update(
                {id: self._digest_at(id) for id in changes}
            )

    def forget_picks(self, list_name: str) -> None:
        with self._changing() as saved:
            saved["picks"].pop(list_name, None)
            saved["digests"].pop(list_name, None)

    def drop_outdated_picks(self) -> None:
        """Or a file that comes back under the same name would have its pick again."""
        with self._changing() as saved:
            for name, picks in saved["picks"].items():
                for id in [id for id in picks if not self._catalog.entry_at(bytes.fromhex(id))]:
                    del picks[id]
                    saved["digests"][name].pop(id, None)
