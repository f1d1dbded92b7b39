"""Check a picture against the library and add it to the inbox, as one step."""

import os
from dataclasses import dataclass, replace

from dedupd.daemon.engine.decision import Decision
from dedupd.daemon.engine.lookup import Lookup
from dedupd.daemon.engine.plan import Add, Plan
from dedupd.daemon.gate.gate import Gate
from dedupd.daemon.policy.files import File, Occasion
from dedupd.daemon.quarantine.additions import free_names
from dedupd.daemon.roots.companions import follows
from dedupd.daemon.system.locks import locked
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import as_windows_allows, below, is_within, nearest_folder
from dedupd.index import system
from dedupd.index.comparison import Side
from dedupd.index.containers.videos import HEAD_BYTES, container_of
from dedupd.index.errors import DedupdError, UnreadableError
from dedupd.index.formats import (
    MEDIA_SUFFIXES,
    RAW_SUFFIXES,
    Format,
    has_video_container,
    suffix_of,
)
from dedupd.index.jobs import Task
from dedupd.index.records import NOT_WHOLE, Stamp

_MAX_NAME_BYTES, _MAX_PATH_BYTES = 255, 900
# The usual one comes first. Any other format of stills has just its own name.
_SUFFIXES = {
    Format.JPEG: "jpg jpeg jpe jfif mpo",
    Format.TIFF: "tif tiff",
    Format.HEIF: "heic heif hif",
}
_MORE_VIDEO_SUFFIXES = {
    "mov": "360 lrv", "mpeg": "mod", "mpegts": "mts ts", "asf": "asf", "dv": "dv",
}  # fmt: skip


class BadNameError(DedupdError):
    """The name is not one that the inbox can hold."""


class NoInboxError(DedupdError):
    """There is no inbox, or it is offline."""


def name_for(name: str, side: Side) -> str:
    """With a suffix that fits the content, since galleries and web servers go by that."""
    format, suffix = side.fingerprint.format, suffix_of(name)
    fitting = _SUFFIXES.get(format, format.name.lower()).split()
    if format is Format.RAW and suffix not in RAW_SUFFIXES:
        raise BadNameError("this is a RAW file, so its name must end as the camera's does")
    if format is Format.VIDEO and (container := container_of((side.data or b"")[:HEAD_BYTES])):
        more = _MORE_VIDEO_SUFFIXES.get(container.demuxer, "")
        fitting = f"{container.suffixes} {more}".split()
        fitting.sort(key=lambda each: each not in ("mp4", "mpg", "mts"))
    if format is Format.RAW or suffix[1:] in fitting:
        return name
    return f"{os.path.splitext(name)[0] if suffix in MEDIA_SUFFIXES else name}.{fitting[0]}"


@dataclass(frozen=True, slots=True)
class Uploads:
    """Takes pictures into `http.inbox`."""

    inbox: str | None
    lock_path: str
    gate: Gate

    def place_of(self, name: str) -> str:
        """Where `name` belongs. It may have folders in it, but never leads out of the inbox."""
        inbox, roots = self.inbox, self.gate.context.roots
        if not inbox:
            raise NoInboxError("uploads are off; set http.inbox to a place in a watched folder")
        if not (root := roots.of(inbox)) or not roots.is_online(inbox):
            raise NoInboxError(f"the inbox {inbox} is offline, or is not in a watched folder")
        steps = name.split("/")
        if {"", ".", ".."} & set(steps) or "\\" in name or any(c < " " for c in name):
            raise BadNameError("name must be a file's name inside the inbox, such as ?name=a.jpg")
        if (
            len(os.fsencode(name)) > _MAX_PATH_BYTES
            or max(map(len, map(os.fsencode, steps))) > _MAX_NAME_BYTES
        ):
            raise BadNameError("the name is too long")
        if native.has_windows_names and steps != list(map(as_windows_allows, steps)):
            raise BadNameError("Windows does not allow this name")
        path = os.path.join(inbox, *steps)
        for folder in below(os.path.dirname(path), root.path):
            if system.is_link(folder) or (os.path.lexists(folder) and not os.path.isdir(folder)):
                raise BadNameError("the name leads through a link or a file")
        if self.gate.context.facts.exclusions.hides(
            root.path, path, is_folder=False
        ) or not is_within(path, inbox):
            raise BadNameError("the name is hidden or excluded, so it would never be indexed")
        return path

    def check_and_store(self, name: str, side: Side) -> Task[str | Decision]:
        """Gives where the picture was stored, or the decision that it is not needed."""
        assert side.data is not None
        fingerprint = side.fingerprint
        video_by_name = fingerprint.format is Format.VIDEO and not has_video_container(side.data)
        if video_by_name or fingerprint.traits & NOT_WHOLE:
            raise UnreadableError("it does not decode, or is cut short")
        path = self.place_of(name_for(name, side))
        with locked(self.lock_path):
            if decision := (yield from self._keeper_for(path, side)):
                return decision
            [path] = free_names([path], "uploaded")
            step = Add(
                path, fingerprint.size, data=side.data, fingerprint=fingerprint, event="uploaded"
            )
            yield from self.gate.run(Plan((step,), "upload"))
            return path

    def _keeper_for(self, path: str, side: Side) -> Task[Decision | None]:
        facts, folder = self.gate.context.facts, os.path.dirname(path)
        facts.families.changed(folder)
        family = facts.families.of(path)
        if not os.path.lexists(path) and (family.companions or (follows(path) and family.others)):
            return None  # it completes what is there: the still of a clip, or the clip of a still
        home = nearest_folder(folder)
        place = replace(facts.places.of(folder), is_writable=True, is_inbox=True)
        stamp, owner = Stamp(side.fingerprint.size, 0, 0, 0), system.stat(home).st_uid
        file = File("", side.fingerprint, stamp, place, owner=owner, data=side.data)
        context = self.gate.context
        decision, proof = yield from Lookup(context, context.rules(Occasion.ARRIVAL)).proven(file)
        return decision if proof else None
