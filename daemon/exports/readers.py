"""All the readers, and what they say of the files that describe a folder."""

import csv
import os
import pkgutil
from contextlib import suppress
from functools import cache
from importlib import import_module

from dedupd.daemon.exports import folder_files, programs
from dedupd.daemon.exports.folder_files import FolderFile
from dedupd.daemon.exports.reader import FolderNotes, Reader
from dedupd.index.formats import suffix_of
from dedupd.index.metadata.model import note_limits

_NOTE_SUFFIXES = (".json", ".csv", ".ini")


@cache
def all_readers() -> list[Reader]:
    modules = pkgutil.iter_modules(programs.__path__, f"{programs.__name__}.")
    return [import_module(each.name).READER for each in modules]


def _all_notes() -> list[FolderNotes]:
    return [reader.folder_notes for reader in all_readers() if reader.folder_notes]


def folder_described_by(path: str) -> str:
    if suffix_of(path) not in _NOTE_SUFFIXES:
        return ""
    return next(filter(None, (each.folder_of(path) for each in _all_notes())), "")


def describes_its_folder(path: str) -> bool:
    return bool(folder := folder_described_by(path)) and folder == os.path.dirname(path)


def notes_outside(folder: str) -> list[str]:
    return [path for each in _all_notes() for path in each.outside(folder)]


def parse_folder_file(path: str, data: bytes) -> FolderFile:
    if problem := note_limits.limit_for(path).problem(len(data), data):
        return folder_files.refused(problem)
    for notes in (each for each in _all_notes() if each.folder_of(path)):
        with suppress(ValueError, csv.Error):
            return folder_files.within_limits(notes.parse(path, data))
    return FolderFile(says_more=True)
