"""Answer "do I have this picture already?", and keep that answer true while it is on screen."""

import os
from contextlib import suppress
from typing import Any

from dedupd.daemon.web.page.pictures.cards import Card, Pictures
from dedupd.daemon.web.site import Site
from dedupd.index import system
from dedupd.index.comparison import Kind
from dedupd.index.records import Stamp


class PictureSearch:
    """Compares again only when the index, the quarantine or one of the matches has changed."""

    def __init__(self, site: Site, pictures: Pictures) -> None:
        self._site, self._pictures = site, pictures
        self._latest: tuple[object, dict[str, Any]] = None, {"matches": []}

    def answer(self, id: str, name: str, limit: int, threshold: float | None) -> dict[str, Any]:
        site, pictures, side = self._site, self._pictures, self._pictures.side(id)
        asked, (version, answer) = (id, limit, threshold), self._latest
        if version == (asked, self._version(answer["matches"])):
            return answer
        found = site.runner.run(site.answers.about(name, side, limit, threshold))["matches"]
        cards = [match | pictures.card(match["path"]) for match in found]
        is_held = bool(site.state.held_table.with_content(side.fingerprint.digest, limit=1))
        word, sentence = self._verdict(cards, is_held)
        file = pictures.card(os.path.basename(name), id)
        answer = {"file": file, "matches": cards, "answer": word, "sentence": sentence}
        self._latest = (asked, self._version(cards)), answer
        return answer

    def _version(self, matches: list[Card]) -> object:
        state, stamps = self._site.state, []
        for match in matches:
            with suppress(OSError):
                stamps.append(Stamp.of(system.lstat(match["path"])))
        return state.catalog.last_picture(), state.catalog.file_count(), stamps

    def _verdict(self, matches: list[Card], is_held: bool) -> tuple[str, str]:
        """A word, and the sentence that follows it."""
        short, is_online = self._pictures.short, self._site.state.roots.is_online
        present = [each for each in matches if each["state"] == "there"]
        copies = [each for each in matches if each["kind"] != Kind.SIMILAR]
        if best := max((c for c in copies if c in present), key=lambda c: c["moves"], default=None):
            where = short(best["path"])
            if best["kind"] == Kind.EXACT and best["moves"]:
                return "Yes", f"You have this very file, as {where}."
            if best["moves"]:
                return "Yes", f"You have it as {where}, which is at least as good."
            said = f"You have the picture as {where}, but keep this file too: {best['why_not']}."
            return "Partly", said
        if offline := [each["path"] for each in copies if not is_online(each["path"])]:
            return "Perhaps", f"You had it as {short(offline[0])}, whose drive is offline."
        if is_held:
            return "Only in the quarantine", "Restore it from there if you want to keep it."
        if copies:
            return "No", f"You had it as {short(copies[0]['path'])}, but that is gone or changed."
        if present:
            return "No", "You have pictures that look like it, but none is proven to be the same."
        return "No", "Nothing in your library matches it."
