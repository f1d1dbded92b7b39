"""Answer "do I have this picture already?", and keep that answer true while it is on screen."""

import os
from contextlib import suppress
from typing import Any

from dedupd.daemon.planners.review.disk import Disk
from dedupd.daemon.policy.files import Occasion
from dedupd.daemon.policy.preference import in_order_of_preference
from dedupd.daemon.web.page.pictures.cards import Card, Pictures
from dedupd.daemon.web.site import Site
from dedupd.index import system
from dedupd.index.comparison import Kind
from dedupd.index.records import Stamp

_LEAST_LOOKED_AT = 100  # matches, so that the keeper is among them however few are shown


class PictureSearch:
    """Compares again only when the index, the quarantine or one of the matches has changed."""

    def __init__(self, site: Site, pictures: Pictures) -> None:
        self._site, self._pictures = site, pictures
        self._latest: tuple[object, dict[str, Any]] = None, {"matches": []}

    def answer(
        self, id: str, name: str, limit: int, threshold: float | None, prefer: tuple[str, ...]
    ) -> dict[str, Any]:
        site, pictures, side = self._site, self._pictures, self._pictures.side(id)
        asked, (version, answer) = (id, limit, threshold, prefer), self._latest
        is_held = self._is_held(side.fingerprint.digest)
        if version == (asked, is_held, self._version(answer["matches"])):
            return answer
        about = site.answers.about(name, side, max(limit, _LEAST_LOOKED_AT), threshold)
        found = self._keeper_first(site.runner.run(about)["matches"], prefer)[:limit]
        cards = [match | pictures.card(match["path"]) for match in found]
        word, sentence = self._verdict(cards, is_held)
        file = pictures.card(os.path.basename(name), id)
        answer = {"file": file, "matches": cards, "answer": word, "sentence": sentence}
        self._latest = (asked, is_held, self._version(cards)), answer
        return answer

    def _is_held(self, digest: bytes) -> bool:
        table = self._site.state.held_table
        records = filter(None, map(table.get, table.with_content(digest, limit=64)))
        return any(os.path.lexists(each.lead.held) for each in records)

    def _keeper_first(self, matches: list[Card], prefer: tuple[str, ...]) -> list[Card]:
        """The copies in the order in which `clean` would keep them, and then the rest."""
        context = self._site.state.context
        copies = {each["path"]: each for each in matches if each["kind"] != Kind.SIMILAR}
        files = list(filter(None, map(Disk(context).file, copies)))
        order = in_order_of_preference(files, context.rules(Occasion.COMMAND, prefer))
        first = sorted((copies[file.path] for file in order), key=lambda each: not each["moves"])
        return first + [each for each in matches if each not in first]

    def _version(self, matches: list[Card]) -> object:
        state, stamps = self._site.state, list[Stamp]()
        for match in matches:
            with suppress(OSError):
                family = state.facts.family_of(match["path"])
                related = match["path"], *family.companions, *family.folder_files
                stamps += (Stamp.of(system.lstat(path)) for path in related)
        counts = state.catalog.version(), len(state.held_table)
        return counts, stamps

    def _verdict(self, matches: list[Card], is_held: bool) -> tuple[str, str]:
        """A word, and the sentence that follows it."""
        short, is_online = self._pictures.short, self._site.state.roots.is_online
        present = [each for each in matches if each["state"] == "there"]
        copies = [each for each in matches if each["kind"] != Kind.SIMILAR]
        if best := next((each for each in copies if each in present), None):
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
