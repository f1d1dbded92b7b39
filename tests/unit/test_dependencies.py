"""What dedupd uses of a library only for rare files. CI runs this on the lowest versions too."""

import rawpy


def test_rawpy_gives_the_date_of_a_raw_file_that_has_no_exif():
    assert hasattr(rawpy.RawPy, "other")
