"""The names of folders whose files may vanish: trashes, caches and temporary folders."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache

from dedupd.daemon.policy.empty_words import HOMES
from dedupd.daemon.system.paths import folded

_TRASH = re.compile(
    r"[.$#@_]?(?:"
    r"trash(?:es|ed| ?can| ?box|-\d+)?|recycle(?:[dr]|[ ._]?bin)?|files_trashbin|wastebasket"
    r"|network trash folder|recently[ _-]deleted|deleted(?: (?:items|files|photos|pictures))?"
    r"|papierkorb|zuletzt gelöscht|gelöschte (?:objekte|elemente)|corbeille"
    r"|supprimés récemment|papelera(?: de reciclaje)?|eliminad[oa]s?(?: recientemente)?|cestino"
    r"|eliminati(?: di recente)?|lixeira|lixo|reciclagem|apagad[oa]s|prullen(?:bak|mand)"
    r"|recent verwijderd|papperskorg(?:en)?|papirkurv(?:en)?|roskakori|kosz|ostatnio usunięte"
    r"|koš|lomtár|kuka|çöp kutusu|корзина|кошик|недавно удал[её]нные"
    r"|ゴミ箱|ごみ箱|最近削除した項目|回收站|废纸篓|垃圾桶|資源回收筒|最近删除|最近刪除|휴지통"
    r"|최근 삭제된 항목)"
)
_SYSTEMS_TRASHES = "recycler", "files_trashbin", "network trash folder"
_CACHE = re.compile(
    r"[.@_]?(?:(?:\w+[ ._-]|image|photo|thumb|thumbnail|disk|web|media)?caches?|cachés?|cached"
    r"|thumb(?:nail)?s|_thumb|eadir|zwischenspeicher|кэш|кеш|キャッシュ|缓存|快取|캐시)"
    r"|.*\.lrdata"
)
_TEMPORARY = re.compile(
    r"[.@_]?(?:te?mp|temporary(?: ?(?:items|files|internet files))?|temporär(?:e dateien)?"
    r"|temporaires?|temporal(?:es)?|temporane[oi]|temporários?|tijdelijk|временные(?: файлы)?"
    r"|一時ファイル|临时(?:文件)?|暫存|임시)(?:[ _-]?\d{1,2})?"
)
_SNAPSHOTS = re.compile(
    r"[#~.@](?:snapshots?|sharesnap|recently-snapshot)|_ccc safetynet|_gsdata_|files_versions"
    r"|\.(?:zfs|stversions|sync(?:archive)?|debris|dropbox\.cache)"
)


def is_in_trash(steps: Sequence[str]) -> bool:
    """`steps` end with a file's name. Android deletes a file by renaming it."""
    return any(map(is_trash, steps[:-1], ("", *steps))) or steps[-1].startswith(".trashed-")


def is_for_snapshots(folder_name: str) -> bool:
    """Old states of files, which expire."""
    return bool(_SNAPSHOTS.fullmatch(folded(folder_name)))


def is_trash(folder_name: str, above: str = "") -> bool:
    """`above` is the name of the folder that it is in. A person may well be called Bin."""
    # "Bin" is the trash in British English, but `bin` holds programs.
    is_named_so = folder_name == "Bin" or _TRASH.fullmatch(folded(folder_name))
    return bool(is_named_so) and not (folder_name.isalpha() and HOMES.fullmatch(above))


def is_a_systems_trash(folder: str) -> bool:
    """Whether its name is one that a system gives to a trash, and no person to a folder."""
    *above, name = folded(folder).split(os.sep)
    if name == "trash":
        return above[-2:] == [".local", "share"]
    return name in _SYSTEMS_TRASHES or (name.startswith((".", "$", "#", "@")) and is_trash(name))


def _is_cache(folder_name: str) -> bool:
    return bool(_CACHE.fullmatch(folded(folder_name)))


@lru_cache(maxsize=4096)
def is_short_lived(folder_name: str) -> bool:
    is_temporary = _TEMPORARY.fullmatch(folded(folder_name))
    is_emptied = is_trash(folder_name) or is_for_snapshots(folder_name)
    return is_emptied or _is_cache(folder_name) or bool(is_temporary)
