"""A file is healed only if damage explains all that it differs in, and it is the same shot."""

import io
import random

import av
import numpy as np
import pytest
from commands import drive, is_anywhere, lacks, merged, purge_and_repair, purged
from harm import flipped, foreign_block, lost_block, rewrite, rot, whole, with_a_blank_end
from movies import movie
from pictures import decode, encode, photo
from PIL import ExifTags, Image, ImageCms, ImageDraw
from tagged import picture, sidecar
from world import visible

from dedupd.daemon.planners.review.proposals import healing_plan
from dedupd.daemon.system.native import native

pytestmark = pytest.mark.usefixtures("jobs_here")
GOOD = whole("jpg")


def rng(seed=0):
    return random.Random(seed)


def inscribed(words, size=(480, 360), **options):
    image = photo(3, size)
    ImageDraw.Draw(image).text((20, size[1] - 40), words, fill="white", font_size=30)
    return encode(image, quality=92, **options)


def why(world):
    return {row["file"]: row["why"] for row in world.json("damaged", "--scrub", code=1)}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "harm", [lambda data: data[:-2], lambda data: data[:-200], lambda data: lost_block(data, rng())]
)
def test_damage_in_one_place_does_not_explain_a_flipped_bit_in_another(world, harm, seed):
    twin = flipped(GOOD[:12_000], rng(seed)) + GOOD[12_000:]
    contents = {"Photos/a.jpg": harm(GOOD), "Backup/a.jpg": twin}
    assert merged(world, contents, "--likely") == contents


@pytest.mark.parametrize("lost", [2, 300])
@pytest.mark.parametrize("options", [{}, {"restart_marker_rows": 1}])
def test_an_edit_that_lacks_its_end_is_neither_undone_nor_safe_to_wipe(world, lost, options):
    edit, plain = inscribed("Oma, 1962", **options)[:-lost], inscribed("", **options)
    contents = {"Photos/a.jpg": plain, "Backup/a.jpg": edit}
    assert merged(world, contents, "--likely") == contents
    (world.root / "Backup/a.jpg").unlink()
    assert set(lacks(world, drive(world, {}, {"a.jpg": edit}))) == {"a.jpg"}


def test_two_places_of_damage_are_not_healed_on_the_word_of_one(world):
    good = whole("png")
    bad = flipped(good[:9000], rng()) + flipped(good[9000:], rng())
    contents = {"Photos/a.png": bad, "Backup/a.png": good}
    assert merged(world, contents) == contents
    assert "no damage shows" in why(world)[str(world.root / "Photos/a.png")]


def scan(line=None):
    page = Image.new("L", (1024, 300), 255)
    page.paste(photo(0, (1024, 100)), (0, 0))
    if line:
        ImageDraw.Draw(page).rectangle(line, fill=0)
    return encode(page, "TIFF")


@pytest.mark.parametrize("line", [(100, 200, 900, 201), (0, 200, 1023, 215)])
@pytest.mark.parametrize("lost", [0, 900])
def test_a_line_that_was_drawn_on_a_scan_is_never_undone(world, line, lost):
    ours, _ = world.put("Photos/a.tif", scan()), world.put("Backup/a.tif", scan())
    world.once()
    rewrite(ours, ruled := scan(line)[: -lost or None])
    world.cli("clean", "--merge", "--likely", "--yes")
    assert visible(world.root) == {"Photos/a.tif": ruled, "Backup/a.tif": scan()}


def with_sound(silence):
    samples = np.random.default_rng(0).integers(-9000, 9000, (1, 48_000), np.int16)
    samples[0, silence] = 0
    with av.open(file := io.BytesIO(), "w", format="mov") as container:
        video = container.add_stream("mjpeg", 5, width=160, height=96, pix_fmt="yuvj420p")
        audio = container.add_stream("pcm_s16le", 48_000, layout="mono")
        for n in range(5):
            container.mux(video.encode(av.VideoFrame.from_image(photo(n, (160, 96)))))
        frame = av.AudioFrame.from_ndarray(samples, layout="mono")
        frame.sample_rate = 48_000
        container.mux([*audio.encode(frame), *audio.encode(), *video.encode()])
    return file.getvalue()


def test_sound_that_was_muted_is_no_lost_block(world):
    contents = {
        "Photos/a.mov": with_sound(slice(9000, 20_000)),
        "Backup/a.mov": with_sound(slice(0)),
    }
    assert merged(world, contents) == contents


@pytest.mark.parametrize("harm", [flipped, foreign_block, lost_block])
def test_a_file_that_a_program_rewrote_is_not_healed_back(world, harm):
    ours, _ = world.put("Photos/a.jpg", GOOD), world.put("Backup/a.jpg", GOOD)
    world.once()
    rewrite(ours, changed := harm(GOOD, rng()))
    world.cli("clean", "--merge", "--likely", "--yes")
    assert visible(world.root) == {"Photos/a.jpg": changed, "Backup/a.jpg": GOOD}
    assert "rewritten" in why(world)[str(ours)]


def test_rot_after_a_repair_leads_back_to_the_repair_and_no_further(world):
    first, repaired = flipped(GOOD, rng(1)), GOOD
    ours, _ = world.put("Photos/a.jpg", first), world.put("Backup/a.jpg", first)
    world.once()
    rewrite(ours, repaired)
    world.once()
    rot(world, ours, rotted := flipped(repaired, rng(2)))
    why(world)
    world.cli("clean", "--merge", "--yes")
    assert ours.read_bytes() == rotted


@pytest.mark.parametrize(("filesystem", "is_healed"), [("ext4", True), ("fuse.sshfs", False)])
def test_a_change_is_rot_only_where_the_ctime_is_true(world, monkeypatch, filesystem, is_healed):
    ours, _ = world.put("Photos/a.tif", scan()), world.put("Backup/b.tif", scan())
    world.once()
    rot(world, ours, scan((100, 200, 102, 200)))
    with monkeypatch.context() as patch:
        patch.setattr(native, "mount_table", lambda: {"/": "ext4", str(world.root): filesystem})
        assert str(ours) in why(world)
    world.cli("clean", "--merge", "--yes")
    assert (ours.read_bytes() == scan()) is is_healed


def test_another_colour_profile_is_not_damage(world):
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red, green = profile.index(b"rXYZ"), profile.index(b"gXYZ")
    profile[red], profile[green] = b"gr"
    tagged = encode(photo(1), quality=92, icc_profile=bytes(profile))
    contents = {"Photos/a.jpg": tagged[:-3000], "Backup/a.jpg": encode(photo(1), quality=92)}
    assert merged(world, contents) == contents


def test_a_cut_file_that_was_closed_with_an_end_marker_is_healed(world):
    contents = {"Photos/a.jpg": GOOD[:30_000] + b"\xff\xd9", "Backup/a.jpg": GOOD}
    assert merged(world, contents) == {"Photos/a.jpg": GOOD}


def test_a_video_is_decoded_before_it_is_called_the_good_copy(world):
    video = whole("mkv", frames=200)
    at = len(video) * 7 // 10
    broken = video[:at] + rng().randbytes(40_000) + video[at + 40_000 :]
    contents = {"Photos/a.mkv": video[: len(video) // 2], "Backup/a.mkv": broken}
    assert merged(world, contents) == contents
    assert not any(row["good_copy"] for row in world.json("damaged", code=1))


@pytest.mark.parametrize("format", ["GIF", "WEBP", "PNG"])
def test_animations_that_differ_in_a_pause_are_not_damaged(world, format):
    first, *rest = (photo(n, (128, 128)) for n in range(3))
    for pause in (100, 200):
        options = {"save_all": True, "append_images": rest, "duration": [100, 100, pause]}
        world.put(f"{pause}.{format.lower()}", encode(first, format, **options))
    world.once()
    world.cli("damaged", "--scrub")


TICKETS = {
    "one.jpg": inscribed("Ticket 1")[:20_000],
    "one.jpg.xmp": sidecar("first"),
    "two.jpg": inscribed("Ticket 2"),
}


@pytest.mark.parametrize("folder", ["", "Backup/"])
def test_a_picture_with_the_same_top_takes_neither_name_nor_facts(world, folder):
    contents = {folder * name.startswith("one") + name: data for name, data in TICKETS.items()}
    assert merged(world, contents) == contents
    assert "does not prove" in why(world)[str(world.root / f"{folder}one.jpg")]


def test_with_likely_or_on_the_page_it_does(world):
    for name, data in TICKETS.items():
        world.put(name, data)
    world.once()
    with world.open_state() as state:
        one, two = (str(world.root / name) for name in ("one.jpg", "two.jpg"))
        assert healing_plan(state.context, {one: two}, world.pool.map)[0].steps
        assert not healing_plan(state.context, {one: ""}, world.pool.map)[0].steps
    assert "not proven" in world.cli("clean", "--merge", "--likely").out
    world.cli("clean", "--merge", "--likely", "--yes")
    assert (world.root / "one.jpg").read_bytes() == TICKETS["two.jpg"]
    assert purged(world)


def test_a_cameras_time_shows_which_picture_it_was(world):
    good = picture(0, taken="2014:05:04 10:11:12")
    after = merged(world, {"Photos/Rome.jpg": good[:-9000], "Backup/IMG_1.jpg": good})
    assert after == {"Photos/Rome.jpg": good}


def scanned_page(has_shadow):
    """A page of A4 at 150 dpi, whose lower part is white, but for the scanner's dark edge."""
    page = Image.new("RGB", (1240, 1754), "white")
    page.paste(photo(0, (900, 600)), (170, 150))
    if has_shadow:
        page.paste(photo(1, (1240, 24)).point(lambda level: level // 4), (0, 1730))
    return encode(page, "TIFF")


def test_a_scan_whose_edge_was_painted_white_is_not_healed_back(world):
    retouched = scanned_page(has_shadow=False)
    merged(world, {"Photos/a.tif": retouched, "Backup/a.tif": scanned_page(has_shadow=True)})
    world.cli("purge", "--older-than", "0", "--yes")
    is_left = any(path.read_bytes() == retouched for path in world.root.rglob("*.tif"))
    assert is_left, [event["reason"] for event in world.events("quarantined")]


def turned(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return encode(photo(1), exif=exif, quality=95)


def test_healing_keeps_the_rotation_that_the_owner_gave(world):
    """Of two whole files, the merge writes it into the keeper's sidecar."""
    upright = turned(6)[:-3000]
    after = merged(world, {"Photos/a.jpg": upright, "Backup/a.jpg": turned(1)})
    is_kept = upright in after.values() or b"Orientation" in after.get("Photos/a.jpg.xmp", b"")
    assert is_kept, (list(after), f"purged: {purged(world)}")


def test_a_video_whose_sound_does_not_decode_is_no_good_copy(world):
    path = world.base / "whole.mp4"
    options = {"movflags": "faststart"}
    with av.open(io.BytesIO(movie())) as source, av.open(str(path), "w", options=options) as out:
        streams = [out.add_stream_from_template(each) for each in source.streams]
        for packet in (each for each in source.demux() if each.size):
            packet.stream = streams[packet.stream.index]
            out.mux(packet)
    broken = bytearray(whole := path.read_bytes())
    with av.open(str(path)) as source:
        for packet in source.demux(audio=0):
            if packet.size and packet.pos > len(whole) * 3 // 4:
                broken[packet.pos : packet.pos + packet.size] = random.Random(1).randbytes(
                    packet.size
                )
    with pytest.raises(av.FFmpegError), av.open(io.BytesIO(broken)) as source:
        list(source.decode(audio=0))
    world.put("Photos/a.mp4", whole[: len(whole) * 6 // 10])
    world.put("Backup/a.mp4", bytes(broken))
    world.once()
    assert not any(row["good_copy"] for row in world.json("damaged", "--scrub", code=1))


def shot(image, taken, **options):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    return encode(image, quality=92, exif=exif, **options)


def names_of(data, contents):
    return [name for name, each in contents.items() if each == data]


def test_a_burst_frame_of_which_only_tags_are_left_gives_nothing_to_the_next_frame(world):
    profile = bytes(range(256)) * 30
    first, second = (shot(photo(n), "2014:05:04 10:11:12", icc_profile=profile) for n in (1, 2))
    files = {"IMG_1.jpg": first[:4096], "IMG_1.jpg.xmp": sidecar("first"), "IMG_2.jpg": second}
    assert names_of(second, merged(world, files)) == ["IMG_2.jpg"]


def test_a_clock_that_was_never_set_does_not_say_which_picture_it_was(world):
    def ticket(words):
        image = photo(3, (480, 360))
        ImageDraw.Draw(image).text((20, 320), words, fill="white", font_size=30)
        return shot(image, "2000:01:01 00:00:00")

    files = {"one.jpg": ticket("1")[:20_000], "one.jpg.xmp": sidecar("1"), "two.jpg": ticket("2")}
    assert names_of(ticket("2"), merged(world, files)) == ["two.jpg"]


def test_the_thumbnail_of_a_cut_picture_is_not_purged_for_another_with_the_same_top(world):
    first, second = inscribed("Ticket 1"), inscribed("Ticket 2")
    thumbnail = encode(decode(first).resize((320, 240)), quality=85)
    files = {"Photos/two.jpg": second, "Backup/one.jpg": first[:20_000]}
    drive(world, files | {"Backup/@eaDir/one.jpg/SYNOPHOTO_THUMB_M.jpg": thumbnail}, {})
    world.cli("clean", "--yes")
    purged(world)
    assert is_anywhere(world, thumbnail)


@pytest.mark.parametrize("kind", ["heic", "avif", "webp", "lzw.tif"])
def test_a_picture_of_which_two_thirds_are_zeros_is_not_called_undamaged(world, kind):
    drive(world, {f"a.{kind}": with_a_blank_end(whole(kind))}, {})
    assert "No damage was found" not in world.cli("damaged", "--scrub", code=None).out


def test_a_large_flat_webp_that_ends_in_zeros_is_whole(world):
    data = encode(Image.new("RGB", (8000, 6000)), "WEBP")
    assert data.endswith(bytes(4096))
    drive(world, {"a.webp": data}, {})
    assert "No damage was found" in world.cli("damaged", "--scrub").out


@pytest.mark.parametrize("is_cut", [False, True], ids=["whole", "healed"])
def test_a_rotation_that_is_only_in_xmp_is_not_lost(world, is_cut):
    """With the same rotation in EXIF, the file stays or the keeper's sidecar gets it."""
    turn = '<tiff:Orientation xmlns:tiff="http://ns.adobe.com/tiff/1.0/">6</tiff:Orientation>'
    plain = encode(photo(0), quality=95)
    upright = encode(photo(0), quality=95, xmp=sidecar(more=turn))
    upright = upright[:-3000] if is_cut else upright
    ours, other = ("Photos", "Backup") if is_cut else ("Backup", "Photos")
    merged(world, {f"{ours}/a.jpg": upright, f"{other}/a.jpg": plain})
    purge_and_repair(world)
    assert is_anywhere(world, b"Orientation")


def test_healing_keeps_the_polarity_that_the_owner_gave_a_scan(world):
    """As with `tiffset -s 262 0`. Of two whole files, both stay."""
    negative = encode(photo(0, (384, 256)).convert("L"), "TIFF", compression="tiff_lzw")
    tag = b"\6\1\3\0\1\0\0\0"
    repaired = negative.replace(tag + b"\1\0", tag + b"\0\0")
    assert decode(repaired).tobytes() != decode(negative).tobytes()
    damaged = lost_block(repaired, random.Random(1))
    assert damaged in merged(world, {"Photos/a.tif": damaged, "Backup/a.tif": negative}).values()
