"""What is said of one file never settles or describes another of the same name."""

import io
import tarfile

import pytest
from apple_doubles import TAGGED
from archives import zipped
from commands import drive
from pictures import encode, photo, put
from PIL import ImageDraw
from tagged import picture
from world import visible

pytestmark = pytest.mark.usefixtures("jobs_here")

SAFE = "It is safe to wipe"


def updated_tar(*members):
    """As `tar -u` leaves it: a changed file is added again, and the last one is what unpacks."""
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        for name, data in members:
            (member := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


def test_the_newer_version_of_a_document_in_an_updated_tar_is_not_passed_over(world):
    world.once()
    newer = b"Who is who: Oma, Opa and Aunt Ida."
    members = ("a.jpg", picture()), ("family.txt", b"Who is who: to do"), ("family.txt", newer)
    archive, rest = put(world.base / "backup.tar", updated_tar(*members)), world.base / "Documents"
    said = world.cli("import", archive, "--to", world.root, "--rest", rest, "--yes")
    assert SAFE not in said.out or newer in visible(rest).values(), said.out


def import_discs(world, first, second, *options):
    world.once()
    discs = [put(world.base / f"CD{n}.zip", zipped(each)) for n, each in ((1, first), (2, second))]
    return world.cli("import", *discs, "--to", world.root, *options, "--yes", code=None).out


def test_a_hidden_picture_stays_hidden_if_two_numbered_zips_each_have_picasas_notes(world):
    first = {"a.jpg": picture(), ".picasa.ini": b"[a.jpg]\nstar=yes\n"}
    second = {"b.jpg": picture(1), ".picasa.ini": b"[b.jpg]\nhidden=yes\n"}
    said = import_discs(world, first, second)
    is_leaked = picture(1) in visible(world.root).values()
    assert not is_leaked, said


def test_a_picture_is_not_given_up_because_its_namesake_in_the_next_zip_is_hidden(world):
    first = {"IMG_0001.jpg": picture()}
    second = {"IMG_0001.jpg": picture(1), ".picasa.ini": b"[IMG_0001.jpg]\nhidden=yes\n"}
    said = import_discs(world, first, second, "--ignore", "private")
    files = visible(world.root).values()
    has_the_shown, has_the_hidden = picture() in files, picture(1) in files
    assert (has_the_shown, has_the_hidden) == (True, False), said


@pytest.mark.parametrize(
    ("note", "data", "words"),
    [
        (".picasa.ini", b"[IMG_0001.jpg]\ncaption=Oma in Rome\n", b"Oma in Rome"),
        ("__MACOSX/._IMG_0001.jpg", TAGGED, b"_kMDItemUserTags"),
    ],
    ids=["Picasa's caption", "Finder's tag"],
)
def test_a_fact_in_one_numbered_zip_does_not_go_to_a_namesake_in_the_other(
    world, note, data, words
):
    second = {"IMG_0001.jpg": picture(1), note: data}
    said = import_discs(world, {"IMG_0001.jpg": picture()}, second)
    files = visible(world.root)
    owners = [n.removesuffix(".xmp").replace("._", "") for n in files if words in files[n]]
    assert [files[name] == picture(1) for name in owners] == [True], said


@pytest.mark.parametrize(
    ("name", "format", "options"),
    [("a.tif", "TIFF", ()), ("a.jpg", "JPEG", ("--include", "system"))],
    ids=["a scan with a white margin", "with --include system"],
)
def test_the_preview_of_a_hidden_picture_is_private_even_if_the_library_has_the_picture(
    world, name, format, options
):
    ImageDraw.Draw(scan := photo(0, (960, 720)).copy()).rectangle((0, 0, 960, 30), fill="white")
    preview = encode(scan.crop((120, 0, 840, 720)).resize((500, 500)))
    hidden = {
        f"x/{name}": encode(scan, format),
        "x/.picasa.ini": b"[%s]\nhidden=yes\n" % name.encode(),
    }
    card = drive(world, hidden, hidden | {f"x/@eaDir/{name}/SYNOPHOTO_THUMB_B.jpg": preview})
    said = world.cli("import", card, "--to", world.root, *options, "--yes").out
    is_leaked = preview in visible(world.root).values()
    assert not is_leaked, said
