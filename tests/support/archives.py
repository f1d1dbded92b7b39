"""Archives, as the standard library writes them."""

import io
import tarfile
import zipfile


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def tarred(files, compression="gz", form=tarfile.PAX_FORMAT):
    """A name may be a TarInfo, for a member that is no plain file."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=f"w:{compression}", format=form) as archive:
        for name, data in files.items():
            member = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            member.size, member.mtime = len(data), 1_200_000_000
            archive.addfile(member, io.BytesIO(data))
    return file.getvalue()


PACKERS = {
    "zip": zipped,
    "tgz": tarred,
    "tar": lambda files: tarred(files, ""),
    "tar.xz": lambda files: tarred(files, "xz"),
}
