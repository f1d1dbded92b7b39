"""Let two files with the same bytes use the same blocks, where the filesystem can."""

import errno
import fcntl
import os
import struct
import sys

from dedupd.index.errors import ChangedError, DedupdError
from dedupd.index.imaging.files import opened

_FIDEDUPERANGE = 0xC0189436
# struct file_dedupe_range with one file_dedupe_range_info, from linux/fs.h.
_REQUEST = struct.Struct("=QQHHI qQQiI")
_BYTES_A_CALL = 16 << 20  # btrfs does no more at once
_UNSUPPORTED = (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL, errno.EXDEV, errno.ENOSYS)


class CannotShareError(DedupdError):
    """The filesystem cannot share blocks, or the two files are not on one."""


def share_blocks(keeper: str, copy: str) -> None:
    """The kernel compares the two under a lock, so neither's content can change by this."""
    if sys.platform != "linux":
        raise CannotShareError
    with opened(keeper) as (source, stamp):
        target = os.open(copy, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            done = 0
            while done < stamp.size:
                length = min(_BYTES_A_CALL, stamp.size - done)
                request = _REQUEST.pack(done, length, 1, 0, 0, target, done, 0, 0, 0)
                answer = fcntl.ioctl(source.fileno(), _FIDEDUPERANGE, request)
                *_, shared, status, _ = _REQUEST.unpack(answer)
                if status < 0:
                    raise OSError(-status, os.strerror(-status), copy)
                if status or not shared:
                    raise ChangedError(copy)
                done += shared
        except OSError as error:
            if error.errno in _UNSUPPORTED:
                raise CannotShareError from None
            raise
        finally:
            os.close(target)
