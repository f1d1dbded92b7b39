"""Move one file without ever overwriting another. Only the mover calls this."""

import errno
import os
import stat
from contextlib import suppress

from dedupd.daemon.system import durable
from dedupd.daemon.system.attributes import Attributes, give_to_owner_of
from dedupd.daemon.system.native import native
from dedupd.daemon.system.paths import below, leads_through_link
from dedupd.daemon.system.tags import tags_of
from dedupd.daemon.system.views import require_one_on_disk
from dedupd.index import system
from dedupd.index.errors import ChangedError
from dedupd.index.imaging.files import digest_of, opened
from dedupd.index.records import Stamp

_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)
_MAX_NAME_BYTES = 255


def rename(source: str, target: str) -> None:
    """Raises FileExistsError rather than replace `target`."""
    try:
        return native.rename_exclusively(source, target)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError as error:
        if error.errno not in (*_UNSUPPORTED, errno.EPERM):
            raise
        # exFAT has no links either: claim the name, then replace only our own empty file.
        os.close(system.open_shared(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        return os.replace(source, target)
    durable.sync_folders_of([target])
    native.unlink(source)


def partial_name(target: str, id: str) -> str:
    return os.path.join(os.path.dirname(target), f".dedupd-part-{id}")


def refuse_links(folder: str) -> None:
    if leads_through_link(folder):
        raise OSError(errno.ELOOP, "a folder on the way is a link", folder)


def move(source: str, target: str, id: str, attributes: Attributes | None = None) -> None:
    """If this is cut short the file may be in both places, but it is whole in one.

    The caller syncs both folders afterwards. A copy to another filesystem is given `attributes`,
    or else as many of its source's as that filesystem can keep.
    """
    refuse_links(os.path.dirname(source))
    refuse_links(os.path.dirname(target))
    require_one_on_disk(source)
    try:
        rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _copy_then_remove(source, target, partial_name(target, id), attributes)


def _copy_then_remove(
    source: str, target: str, partial: str, attributes: Attributes | None
) -> None:
    durable.remove_file(partial)
    with opened(source) as (original, stamp):
        descriptor = system.open_shared(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            while chunk := original.read(1 << 20):
                durable.write_all(descriptor, chunk)
            if attributes:
                attributes.give_to(descriptor)
            else:
                with suppress(OSError):  # ext4 has room for 4 kB of them; the record has them all
                    Attributes.of(source).give_to(descriptor)
            native.sync(descriptor)
            native.release_cache(descriptor)
        finally:
            os.close(descriptor)
    if not same_content(source, partial):
        raise OSError(errno.EIO, "the copy differs from its source", partial)
    rename(partial, target)
    native.sync_folder(os.path.dirname(target))
    if Stamp.of(system.lstat(source)) != stamp:
        os.unlink(target)
        raise ChangedError(source)
    native.unlink(source)


def same_content(a: str, b: str) -> bool:
    first, second = system.lstat(a), system.lstat(b)
    comparable = stat.S_ISREG(first.st_mode) and stat.S_ISREG(second.st_mode)
    return comparable and first.st_size == second.st_size and digest_of(a)[0] == digest_of(b)[0]


def make_way(target: str, source: str = "") -> None:
    """Makes the folders above `target`. Each is like its namesake above `source`, or its parent."""
    folder, twin = os.path.dirname(target), os.path.dirname(source)
    if os.path.lexists(folder):
        return
    make_way(folder, twin)
    refuse_links(folder)
    os.mkdir(folder)
    model = twin if os.path.basename(folder) == os.path.basename(twin) else os.path.dirname(folder)
    give_to_owner_of(folder, model)
    with suppress(OSError):
        native.set_mode(folder, stat.S_IMODE(system.stat(model).st_mode) | stat.S_IRWXU)
    native.sync_folder(os.path.dirname(folder))


def prune_folders(folder: str, top: str) -> None:
    with suppress(OSError):
        for step in below(folder, top):
            if os.path.isdir(step) and tags_of(step):
                return
            with suppress(FileNotFoundError):
                os.rmdir(step)


def is_free(path: str) -> bool:
    try:
        system.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def free_names(paths: list[str], note: str) -> list[str]:
    """Gives `paths`. If any of them is taken, all get the same note after their stem."""
    stem = min((os.path.splitext(os.path.basename(p))[0] for p in paths), key=len)
    names = paths
    for attempt in range(1, 10_000):
        if not any(map(os.path.lexists, names)):
            return names
        label = f" ({note})" if attempt == 1 else f" ({note} {attempt})"
        names = [_labelled(path, len(stem), label) for path in paths]
    raise FileExistsError(errno.EEXIST, "no name beside it is free", paths[0])


def _labelled(path: str, at: int, label: str) -> str:
    folder, name = os.path.split(path)
    stem, rest = name[:at], label + name[at:]
    while stem and len(os.fsencode(stem + rest)) > _MAX_NAME_BYTES:
        stem = stem[:-1]
    return os.path.join(folder, stem + rest)
