"""The one definition of a keeper that counts: a file that may stand in for another."""

from dedupd.daemon.policy import policy
from dedupd.daemon.policy.files import File, Rules
from dedupd.daemon.policy.objections import Objection, Why, because
from dedupd.daemon.system import views
from dedupd.index import blob
from dedupd.index.records import Trait


def why_no_keeper(file: File, keeper: File, rules: Rules) -> Objection | None:
    """None if `keeper` is a second copy on disk that will last, and is its owner's.

    That it is online and reads now as it did is shown last, by `proof`, since that costs a read.
    """
    # Two mounts of one share have a device each, but show the same stamp.
    same = (file.device, file.stamp.inode) == (keeper.device, keeper.stamp.inode)
    is_to_be_copied = keeper.source or keeper.place.is_source  # and then it is a file of its own
    same = (same or file.stamp == keeper.stamp) and not keeper.place.is_source
    if same or any(companion.path == keeper.path for companion in file.companions):
        return because(Why.SAME_FILE)
    if unreliable := policy.why_keeps_nothing(keeper.place, rules):
        return unreliable
    is_damaged = Trait.DAMAGED in keeper.fingerprint.traits
    if is_damaged and file.fingerprint.digest != keeper.fingerprint.digest:
        return because(Why.KEEPER_DAMAGED)
    if is_to_be_copied:
        return None
    if keeper.place.is_in_memory and not file.place.is_in_memory:
        return because(Why.KEEPER_IN_MEMORY)
    is_on_disk = file.data is None and not blob.is_member(file.path)
    if is_on_disk and views.may_be_one_file(keeper.path, file.path):
        return because(Why.SAME_VIEW, keeper.path)
    return None
