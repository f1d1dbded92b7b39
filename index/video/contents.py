"""Read all that a video file holds beside its packets."""

import importlib
import math
import struct
from dataclasses import replace

from av.sidedata.sidedata import Type
from av.stream import Disposition
from av.video.frame import VideoFrame

from dedupd.index.metadata.model.contents import UNREADABLE, Contents
from dedupd.index.video import frames, readers
from dedupd.index.video.movie import Movie, is_cover
from dedupd.index.video.readers import tags
from dedupd.index.video.readers.header import (
    CHAPTERS,
    MATRIX,
    PRIMARIES,
    RANGE,
    TRANSFER,
    ContainerHeader,
)

_UNSPECIFIED, _FULL_RANGE = 2, 2
_ROTATION, _SHAPE, _FIELDS = "its rotation", "the shape of its pixels", "its interlacing"
_FIELD_ORDERS = {2: "top first", 3: "bottom first", 4: "top first", 5: "bottom first"}
_SAME_MOMENT_SECONDS = 0.25
_COLOURS = {name: f"its colour {name}" for name in (PRIMARIES, TRANSFER, MATRIX, RANGE)}


def header_of(movie: Movie, digest: bytes) -> ContainerHeader:
    """It decodes the first frame. `digest` is the file's own."""
    header = ContainerHeader()
    if movie.container.reader:
        reader = importlib.import_module(f"{readers.__name__}.{movie.container.reader}")
        try:
            reader.read(movie, header)
        except ValueError:
            header.contents.others.append((UNREADABLE, digest, ""))
    else:
        header.contents.others.append(("a container that dedupd does not read in full", digest, ""))
    streams = movie.demuxer.streams
    if header.track_count > sum(s.type != "attachment" and not is_cover(s) for s in streams):
        header.contents.others.append(("a track that cannot be read", digest, ""))
    _add_descriptions(header, movie)
    _add_choices(header, movie)
    _add_chapters(header, movie)
    first = frames.first_frame(movie)
    _add_geometry(header, movie, first)
    _add_colour(header, first)
    return header


def beyond_encoding(contents: Contents) -> Contents:
    """Without what a re-encode changes, and what comparing its frames has covered."""
    covered = (_ROTATION, _SHAPE, _FIELDS, *_COLOURS.values())
    return replace(contents, others=[each for each in contents.others if each[0] not in covered])


def _add_descriptions(header: ContainerHeader, movie: Movie) -> None:
    """FFmpeg shows the settings of the main picture, and of sound that it can decode."""
    for stream in movie.demuxer.streams:
        is_known = stream is movie.picture or (stream.type == "audio" and stream.codec_context)
        if not is_known and (description := header.descriptions.get(movie.number_of(stream))):
            header.contents.others.append(("a track's settings", description, ""))


def _add_choices(header: ContainerHeader, movie: Movie) -> None:
    """What someone may have set for a track."""
    # Programs write English where nobody chose, so it counts only beside another language.
    for language in sorted(header.languages) if header.languages != {"eng"} else ():
        header.contents.add_value("a track's language", language)
    streams = movie.demuxer.streams
    for kind in (streams.video, streams.audio, streams.subtitles):
        chosen = [bool(s.disposition & Disposition.default) for s in kind if not is_cover(s)]
        if any(chosen) and not chosen[0]:
            which = f"{kind[0].type} track {chosen.index(True) + 1}"
            header.contents.add_value("the track that is played first", which)
        for key in ("language", "title"):  # with several tracks, it matters which has which
            words = [each.metadata.get(key, "") for each in kind]
            if len({*words} - {"", "und"}) > 1:
                header.contents.add_value(f"each track's {key}", ", ".join(words))
    for stream in streams.data:
        tags.add_tag(header.contents, "timecode", stream.metadata.get("timecode", ""))


def _add_chapters(header: ContainerHeader, movie: Movie) -> None:
    chapters = [(each, float(each["time_base"] or 0)) for each in movie.demuxer.chapters()]
    starts = [chapter["start"] * tick for chapter, tick in chapters]
    for number, (chapter, tick) in enumerate(chapters):
        header.add_chapter(starts[number], chapter["metadata"].get("title", ""))
        end, usual = chapter["end"] * tick, (*starts[number + 1 : number + 2], movie.seconds)[0]
        if abs(end - usual) > _SAME_MOMENT_SECONDS:
            header.contents.others.append((CHAPTERS, f"an end at {end:.1f} s", ""))


def _add_geometry(header: ContainerHeader, movie: Movie, first: VideoFrame) -> None:
    """Every video has these facts, so that two which differ in one of them both stay."""
    matrix = first.side_data.get(Type.DISPLAYMATRIX)
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
    mirrored = " and mirrored" if a * d < b * c else ""
    degrees = round(math.degrees(math.atan2(b, a))) % 360
    header.contents.add_value(_ROTATION, f"{degrees}°{mirrored}")
    header.contents.add_value(_SHAPE, f"{movie.pixel_shape:.2f}:1")
    header.contents.add_value("how it is played", ", ".join(header.playback) or "normal")
    header.contents.add_value("its crop", header.crop)
    header.contents.add_value(
        _FIELDS, _FIELD_ORDERS.get(movie.picture.codec_context.field_order, "")
    )


def _add_colour(header: ContainerHeader, first: VideoFrame) -> None:
    """The coded frames and the container may each name the colours, and players differ on which."""
    coded = {PRIMARIES: first.color_primaries, TRANSFER: first.color_trc, MATRIX: first.colorspace}
    for name, point in coded.items():
        if (named := header.colour.get(name, _UNSPECIFIED)) == _UNSPECIFIED:
            named = int(point)
        if named != _UNSPECIFIED:
            header.contents.add_value(_COLOURS[name], f"number {named}")
    is_full = _FULL_RANGE in (header.colour.get(RANGE), first.color_range)
    header.contents.add_value(_COLOURS[RANGE], "full" if is_full else "limited")
