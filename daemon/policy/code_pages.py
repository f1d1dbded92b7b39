"""Names in another script that were read as DOS's code page 437, as those in an old zip are.

Their words cannot be counted, so any of them may be a caption.
"""

import unicodedata

_USED_BY_EXPLORER = "cp866", "cp737", "cp932", "gbk", "cp949", "cp950", "cp862", "cp720", "cp874"
_FEWEST_ODD, _LEAST_ODD_SHARE = 3, 0.4  # a Western name has far fewer accents


def is_garbled(name: str) -> bool:
    if name.isascii() or len(name.encode("cp437", "ignore")) < len(name):
        return False
    odd = sum(not each.isascii() for each in name)
    plain = sum(each.isascii() and each.isalpha() for each in name)
    return odd >= max(_FEWEST_ODD, _LEAST_ODD_SHARE * (odd + plain))


def spells(text: str, garbled: str) -> bool:
    """Whether the text has that name, as it is or in its own script."""
    text, stored = unicodedata.normalize("NFC", text), garbled.encode("cp437")
    return any(stored in text.encode(each, "replace") for each in ("cp437", *_USED_BY_EXPLORER))
