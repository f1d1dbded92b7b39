"""Which arrivals move. A plain copy goes along with each that must stay, and must move."""

import os
import struct
import zlib

import numpy as np
import pytest
from pictures import decode, encode, jpeg, photo
from PIL import ExifTags, Image, ImageDraw, ImageEnhance, ImageOps, PngImagePlugin
from systems import as_root
from world import QUARANTINE, visible

from dedupd.index.datasets.variants import synthetic

Base = ExifTags.Base


def only_the_copy_goes(world, owned, arriving):
    stayed = world.survivors(owned | {"c.jpg": jpeg(9)}, arriving | {"copy.jpg": jpeg(9)})
    assert stayed == set(arriving)


def reason(world):
    return " ".join(event["reason"] for event in world.events("kept"))


def resaved(seed=0, format="JPEG", **options):
    return encode(decode(jpeg(seed)), format, **({"quality": 75} | options))


def exif(**named):
    tags = Image.Exif()
    for name, value in named.items():
        inner = name in ("DateTimeOriginal", "SubsecTimeOriginal")
        (tags.get_ifd(ExifTags.IFD.Exif) if inner else tags)[Base[name]] = value
    return tags


def xmp(body):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:xmp="http://ns.adobe.com/xap/1.0/" '
        f'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">{body}</rdf:RDF></x:xmpmeta>'
    ).encode()


def with_segment(data, marker, body):
    return data[:2] + bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + body + data[2:]


def iptc_caption(words):
    record = b"\x1c\x02\x78" + struct.pack(">H", len(words)) + words
    return b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(record)) + record


def png_text(key, value):
    info = PngImagePlugin.PngInfo()
    info.add_text(key, value)
    return encode(decode(jpeg(0)), "PNG", pnginfo=info)


def test_each_kind_of_copy_goes_and_is_logged_with_its_keeper(world):
    small = decode(jpeg(0)).resize((320, 240), Image.Resampling.LANCZOS)
    copies = {
        "exact": jpeg(0),
        "pixel": encode(decode(jpeg(0)), "PNG"),
        "copy": encode(small.transpose(Image.Transpose.ROTATE_90), quality=80),
    }
    assert not world.survivors({"a.jpg": jpeg(0)}, {f"{k}.jpg": v for k, v in copies.items()})
    logged = {(e["path"], e["kind"], e["keeper"]) for e in world.events("quarantined")}
    keeper = str(world.root / "library/a.jpg")
    assert logged == {(str(world.root / f"inbox/{kind}.jpg"), kind, keeper) for kind in copies}
    assert not world.findings()


@pytest.mark.parametrize("format", ["PNG", "WEBP", "AVIF", "TIFF", "BMP", "HEIF"])
def test_a_copy_in_another_format_goes_whatever_its_name(world, format):
    import pillow_heif

    pillow_heif.register_heif_opener()
    options = {"quality": 60 if format in ("AVIF", "HEIF") else 75} if format != "TIFF" else {}
    copy = encode(decode(jpeg(0, 97)), format, **options)
    assert not world.survivors({"a.JPG": jpeg(0, 97)}, {"b.Jpeg": copy, "no suffix": copy})


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_copy_with_an_exif_orientation_goes(world, orientation):
    undo = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}[orientation]
    stored = encode(decode(jpeg(0)).transpose(undo), quality=80, exif=exif(Orientation=orientation))
    assert not world.survivors({"a.jpg": jpeg(0)}, {"b.jpg": stored})
    assert world.events("quarantined")[0]["reason"] == "the same picture, re-encoded"


@pytest.mark.parametrize("kind", ["gradient", "symmetric"])
def test_a_copy_goes_although_noise_decides_half_of_its_hash(world, kind):
    if kind == "gradient":
        image = synthetic(0)
    else:
        image = Image.new("RGB", (384, 384), "white")
        ImageDraw.Draw(image).ellipse((60, 100, 323, 283), "teal")
    copy = encode(image.resize((300, 300)).rotate(90), quality=70)
    assert not world.survivors({"a.png": encode(image, "PNG")}, {"b.jpg": copy})
    assert not world.findings()


def test_the_next_frame_of_a_burst_stays_and_the_log_says_why(world):
    frame = decode(jpeg(0)).copy()
    frame.paste(frame.crop((40, 40, 60, 60)).point(lambda v: 255 - v), (40, 40))
    only_the_copy_goes(world, {"a.jpg": jpeg(0)}, {"b.jpg": encode(frame, quality=90)})
    assert "differs at the top left" in reason(world)


@pytest.mark.parametrize(
    ("poorer", "why"),
    [
        (lambda: encode(decode(jpeg(0)).reduce(2), quality=80), "more pixels"),
        (lambda: resaved(quality=50), "less compressed"),
    ],
)
def test_a_better_file_stays_beside_its_poorer_copy(world, poorer, why):
    only_the_copy_goes(world, {"a.jpg": poorer()}, {"b.jpg": jpeg(0)})
    assert why in reason(world)


def test_a_whole_file_stays_beside_a_damaged_one(world):
    only_the_copy_goes(world, {"a.jpg": jpeg(0)[:-300] + b"\xff\xd9"}, {"b.jpg": resaved()})


SURPLUS = {
    "caption": lambda: resaved(exif=exif(ImageDescription="the lake")),
    "capture time": lambda: resaved(exif=exif(DateTimeOriginal="2024:07:19 10:00:00")),
    "only date": lambda: resaved(exif=exif(DateTime="2024:07:19 10:00:00")),
    "rating": lambda: resaved(xmp=xmp('<rdf:Description xmp:Rating="5"/>')),
    "broken xmp": lambda: resaved(xmp=b"<x:xmpmeta>rating 5"),
    "comment": lambda: resaved(comment=b"for grandma"),
    "iptc": lambda: with_segment(resaved(), 0xED, iptc_caption(b"the lake")),
    "unknown segment": lambda: with_segment(resaved(), 0xEB, b"JP content credentials"),
    "motion clip": lambda: jpeg(0) + b"\0\0\0\x18ftypmp42" + bytes(range(256)),
    "png text": lambda: png_text("parameters", "a cat, seed 4"),
    "webp exif": lambda: resaved(format="WEBP", exif=exif(Artist="someone")),
}


@pytest.mark.parametrize("name", SURPLUS)
def test_a_copy_that_holds_more_stays(world, name):
    only_the_copy_goes(world, {"a.jpg": jpeg(0, 92)}, {"b.jpg": SURPLUS[name]()})
    assert "holds what the other lacks" in reason(world)


def test_metadata_that_only_describes_the_encoding_is_no_reason_to_stay(world):
    copies = {
        "software.jpg": resaved(exif=exif(Software="GIMP", XResolution=72.0)),
        "signature.jpg": resaved(comment=b"Created with GIMP"),
        "tool.jpg": resaved(xmp=xmp('<rdf:Description rdf:about="" xmp:CreatorTool="x"/>')),
        "padded.jpg": jpeg(0) + bytes(500),
        "software.png": png_text("Software", "some exporter"),
    }
    assert not world.survivors({"a.jpg": jpeg(0)}, copies)


def test_a_copy_goes_if_the_keeper_says_the_same_in_another_way(world):
    taken = exif(DateTimeOriginal="2024:07:19 10:00:00", Make="Canon")
    element = xmp("<rdf:Description><xmp:Rating>5</xmp:Rating></rdf:Description>")
    keeper = encode(photo(0), quality=92, exif=taken, xmp=element)
    less = exif(DateTimeOriginal="2024:07:19 10:00:00", DateTime="2025:01:01 00:00:00")
    copy = encode(
        decode(keeper), quality=70, exif=less, xmp=xmp('<rdf:Description xmp:Rating="5"/>')
    )
    assert not world.survivors({"a.jpg": keeper}, {"b.jpg": copy})


def test_shots_a_subsecond_apart_both_stay(world):
    a, b = (
        resaved(exif=exif(DateTimeOriginal="2024:07:19 10:00:00", SubsecTimeOriginal=s))
        for s in "13"
    )
    only_the_copy_goes(world, {"a.jpg": a}, {"b.jpg": b})


def test_sixteen_bit_files_that_differ_in_their_low_bits_both_stay(world):
    grey = np.asarray(photo(0).convert("L")).astype(np.uint16) << 8
    a, b = (encode(Image.fromarray(grey + low), "PNG") for low in (0, 9))
    only_the_copy_goes(world, {"a.png": a}, {"b.png": b})


def test_sixteen_bit_colour_matches_by_digest_alone(world):
    def deep(low):
        rows = (np.asarray(photo(0)).astype(np.uint16) << 8 | low).astype(">u2").reshape(360, -1)
        data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows), 1)
        chunks = (
            b"IHDR" + struct.pack(">IIBBBBB", 480, 360, 16, 2, 0, 0, 0),
            b"IDAT" + data,
            b"IEND",
        )
        parts = (
            struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
        )
        return b"\x89PNG\r\n\x1a\n" + b"".join(parts)

    assert world.survivors({"a.png": deep(0)}, {"b.png": deep(7), "c.png": deep(0)}) == {"b.png"}


def test_animations_that_share_a_first_frame_both_stay(world):
    a, b = (encode(photo(0), "GIF", save_all=True, append_images=[photo(n)]) for n in (1, 2))
    only_the_copy_goes(world, {"a.gif": a}, {"b.gif": b})


def test_video_matches_by_digest(world):
    clip = b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 9
    assert world.survivors({"a.mp4": clip}, {"b.MOV": clip, "c.mp4": clip + b"1"}) == {"c.mp4"}


def test_recoloured_copies_go_only_when_asked_for(world):
    image = decode(jpeg(0))
    edits = {
        "grey.jpg": encode(ImageOps.grayscale(image), quality=85),
        "bright.jpg": encode(ImageEnhance.Brightness(image).enhance(1.1), quality=85),
    }
    assert world.survivors({"a.jpg": jpeg(0)}, edits) == set(edits)
    for name in edits:
        (world.root / "inbox" / name).unlink()
    world.configure(match__recoloured=True)
    assert not world.survivors({}, edits)


def test_of_files_that_arrive_together_the_best_stays(world):
    batch = {f"{q}.jpg": resaved(quality=q) for q in (50, 70)} | {"z.jpg": jpeg(0)}
    assert world.survivors({}, batch) == {"z.jpg"}


def test_of_equal_pictures_the_one_with_a_caption_stays_though_it_came_second(world):
    batch = {"a.jpg": resaved(), "b.jpg": resaved(exif=exif(ImageDescription="the lake"))}
    assert world.survivors({}, batch) == {"b.jpg"}


def test_on_a_tie_the_first_seen_stays(world):
    padded = {f"{n}.jpg": jpeg(0) + bytes(n % 2) for n in range(6)}
    assert world.survivors({}, padded) == {"0.jpg"}
    assert not world.events("kept")


@pytest.mark.parametrize(
    "name",
    [
        "b.XMP",
        "b.jpg.xmp",
        "B.aae",
        "b.jpg.supplemental-metadata.json",
        "b.jpg.suppl.json",
        "b.MOV",
        "b.CR2",
    ],
)
def test_a_copy_with_a_companion_that_the_keeper_lacks_stays(world, name):
    only_the_copy_goes(world, {"a.jpg": jpeg(0)}, {"b.jpg": jpeg(0), name: b"more"})


def test_a_picture_and_its_identical_companions_move_and_return_as_one(world):
    def live(stem):
        return {f"{stem}.jpg": jpeg(0), f"{stem}.mov": b"clip", f"{stem}.xmp": b"rating 5"}

    assert not world.survivors(live("a"), live("b"))
    [record] = world.held()
    assert len(record.parts) == len(world.events("quarantined")) == 3
    world.cli("restore", world.root / "inbox/b.mov")
    world.once()
    assert visible(world.root / "inbox") == live("b")


def test_a_companion_with_other_content_keeps_its_picture(world):
    owned = {"a.jpg": jpeg(0), "a.xmp": b"rating 5"}
    only_the_copy_goes(world, owned, {"b.jpg": jpeg(0), "b.xmp": b"rating 1"})


def test_a_clip_stays_with_its_new_still_although_the_library_has_the_clip(world):
    only_the_copy_goes(world, {"a.mov": b"clip"}, {"b.jpg": jpeg(1), "b.mov": b"clip"})


def test_a_copy_with_tags_in_its_attributes_stays(world):
    world.put("a.jpg", jpeg(0))
    world.once()
    copy = world.put("b.jpg", jpeg(0))
    try:
        os.setxattr(copy, "user.xdg.tags", b"holiday")
    except (AttributeError, OSError):
        pytest.skip("no extended attributes here")
    world.once()
    assert "tags" in reason(world)


def test_links_neither_move_nor_keep(world):
    outside = world.base / "outside.jpg"
    outside.write_bytes(jpeg(0))
    (world.root / "link.jpg").symlink_to(outside)
    (world.root / "loop").symlink_to(world.root)
    only_the_copy_goes(world, {"b.jpg": jpeg(1)}, {"real.jpg": jpeg(0)})
    os.link(world.put("hard.jpg", jpeg(1)), world.base / "second name.jpg")
    world.once()
    assert reason(world) == "it has hard links"


@as_root
def test_another_owners_file_keeps_only_when_configured(world):
    os.chown(world.put("library/theirs.jpg", jpeg(0)), 1234, 1234)
    only_the_copy_goes(world, {}, {"mine.jpg": jpeg(0)})
    (world.root / "inbox/mine.jpg").unlink()
    world.configure(match__across_owners=True)
    assert not world.survivors({}, {"again.jpg": jpeg(0)})


def test_protected_files_stay_and_excluded_ones_are_not_seen(world):
    (world.root / "inbox/safe").mkdir(parents=True)
    world.configure(protect=[world.root / "inbox/safe"], exclude=["*.GIF", "inbox/work/"])
    names = "safe/a.jpg", "a.gif", "work/a.jpg", "@eaDir/a.jpg", "._a.jpg", "a.jpg.part"
    only_the_copy_goes(world, {"a.jpg": jpeg(0)}, dict.fromkeys(names, jpeg(0)))
    assert reason(world) == "it is in a protected folder"


def test_files_that_a_lifted_exclusion_uncovers_are_no_arrivals(world):
    world.configure(exclude=["old"])
    world.survivors({"a.jpg": jpeg(0), "old/a.jpg": jpeg(0)}, {})
    world.configure()
    world.once()
    assert len(visible(world.root)) == world.json("status")[0]["files"] == 2


def test_a_renamed_file_is_no_arrival_and_is_not_read_again(world, monkeypatch):
    a, b, _ = (world.put(f"x/{name}.jpg", jpeg(0)) for name in "abc")
    world.once()
    b.rename(b.with_name("d.jpg"))
    a.rename(b)
    (world.root / "x").rename(world.root / "y")
    monkeypatch.setattr(world.pool, "submit", None)
    world.once()
    world.once()
    assert set(visible(world.root)) == {"y/b.jpg", "y/c.jpg", "y/d.jpg"}
    assert world.json("status")[0]["files"] == 3


def test_a_file_changed_in_place_is_logged_but_stays(world):
    world.survivors({"a.jpg": jpeg(0), "b.jpg": jpeg(1)}, {})
    changed = world.put("library/b.jpg", jpeg(0))
    world.once()
    assert changed.exists()
    assert "changed in place" in reason(world)


def test_a_resumed_upload_is_an_arrival_once_it_is_whole(world):
    assert world.survivors({"a.jpg": jpeg(0)}, {"b.jpg": jpeg(0)[:4000]})
    assert not world.survivors({}, {"b.jpg": jpeg(0)})


def test_an_unreadable_file_is_logged_once_and_stops_nothing(world):
    at = jpeg(0).index(b"\xff\xc0") + 5
    huge = jpeg(0)[:at] + struct.pack(">HH", 65000, 65000) + jpeg(0)[at + 4 :]
    broken = {
        "cut.jpg": jpeg(1)[:3000],
        "404.png": b"<html>",
        "404 (1).png": b"<html>",
        "huge.jpg": huge,
    }
    os.mkfifo(world.root / "pipe.jpg")
    only_the_copy_goes(world, {"empty.jpg": b""}, broken | {"empty.jpg": b"", "notes.md": b"x"})
    os.utime(world.root / "inbox/cut.jpg")
    world.once()
    reasons = [(os.path.basename(e["path"]), e["reason"]) for e in world.events("unreadable")]
    assert sorted(name for name, _ in reasons) == sorted(broken)
    assert "limit of 300 MP" in dict(reasons)["huge.jpg"]


def test_a_dry_run_moves_nothing_writes_nothing_and_leaves_arrivals(world):
    world.put("a.jpg", jpeg(0))
    world.once(dry_run=True)
    for name in ("b.jpg", "c.jpg"):
        world.put(name, jpeg(1))
    [would] = world.once(dry_run=True)
    assert (would["event"], would["path"]) == ("would move", str(world.root / "c.jpg"))
    assert sorted(os.listdir(world.root)) == ["a.jpg", "b.jpg", "c.jpg"]
    world.once()
    assert [path.name for path in (world.root / QUARANTINE).rglob("*.jpg")] == ["c.jpg"]


def test_nested_and_aliased_roots_count_each_file_once(world):
    (world.base / "alias").symlink_to(world.root)
    world.put("inner/a.jpg", jpeg(0))
    roots = world.root / "inner", world.base / "alias", world.root
    world.cli("run", "--once", *roots)
    copy = world.put("inner/b.jpg", jpeg(0))
    world.cli("run", "--once", *roots)
    [status] = world.json("status")
    assert not copy.exists()
    assert (status["files"], len(status["roots"])) == (1, 1)
