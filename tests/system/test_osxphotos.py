"""Our reading of a real library of Photos, against that of osxphotos.

PHOTOS_LIBRARY names the library, and OSXPHOTOS the command. Its copy is read, and not the library.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.oracle


def test_each_picture_gets_the_name_and_the_facts_that_osxphotos_reads(world, said):
    library = shutil.copytree(os.environ["PHOTOS_LIBRARY"], world.base / "Mac/a.photoslibrary")
    world.cli("import", library, "--to", world.root, "--layout", "%Y-%m-%d", "--yes")
    query = [os.environ["OSXPHOTOS"], "query", "--library", library, "--json"]
    photos = json.loads(subprocess.run(query, check=True, capture_output=True).stdout)
    assert photos
    for photo in photos:
        name = f"{photo['date'][:10]}/{photo['original_filename']}"
        assert (world.root / name).read_bytes() == Path(photo["path"]).read_bytes()
        read = said(name)
        words = {read.get("Title"), read.get("Description"), None, ""}
        assert {photo["title"], photo["description"]} <= words
        assert (read.get("Rating") == 5) == photo["favorite"]
        albums = [f"Albums/{each}" for each in photo["albums"]]
        people = [f"People/{each}" for each in photo["persons"] if each != "_UNKNOWN_"]
        tags = {each for each in read.get("TagsList", ()) if not each.startswith("Folders/")}
        assert tags == {*photo["keywords"], *albums, *people}
        if photo["path_edited"]:
            edits = (world.root / name).parent.glob(f"{Path(name).stem} (edited).*")
            assert Path(photo["path_edited"]).read_bytes() in map(Path.read_bytes, edits)
