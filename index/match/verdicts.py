"""Remember in the index how one picture compared with others, so that no pair is decoded twice."""

import json
from contextlib import suppress
from dataclasses import astuple, dataclass, replace

from dedupd.index.comparison import Candidate, Comparison, Kind
from dedupd.index.errors import StoreFullError
from dedupd.index.records import Fingerprint
from dedupd.index.rules import rules_version
from dedupd.index.storage.catalog import PICTURE_KEY, Catalog


@dataclass(frozen=True, slots=True)
class VerdictCache:
    """The stored comparisons of one subject. Without a catalog, none is stored or found."""

    catalog: Catalog | None
    subject: Fingerprint
    recoloured: bool

    def can_store(self, candidate: Candidate) -> bool:
        return bool(self.catalog and candidate.picture)

    def get(self, candidate: Candidate) -> Comparison | None:
        if not (self.catalog and candidate.picture):
            return None
        if not (stored := self.catalog.store.table("verdicts").get(self._key(candidate))):
            return None
        kind, *fields = json.loads(stored)
        found = Comparison(Kind(kind), *fields)
        region, covers = found.region and (*found.region,), found.covers and (*found.covers,)
        return replace(found, region=region, covers=covers)

    def put(self, candidate: Candidate, found: Comparison, digests: tuple[bytes, bytes]) -> None:
        """`digests` are the pixel digests of the subject and of the candidate."""
        if not (self.catalog and candidate.picture):
            return
        store, both = self.catalog.store, (self.subject, candidate.fingerprint)
        with suppress(StoreFullError), store.writing():
            store.table("verdicts").put(self._key(candidate), json.dumps(astuple(found)).encode())
            for fingerprint, digest in zip(both, digests, strict=True):
                if digest != fingerprint.pixel_digest:
                    self.catalog.set_pixel_digest(fingerprint, digest)

    def _key(self, candidate: Candidate) -> bytes:
        pair = PICTURE_KEY.pack(candidate.picture) + self.subject.digest[:16]
        return pair + f"{rules_version()} {self.recoloured}".encode()
