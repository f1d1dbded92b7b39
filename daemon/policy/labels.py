"""Tell the folder names that say something of their pictures, such as `Rome`, from the rest."""

import os
import re
from functools import lru_cache

from dedupd.daemon.policy import names
from dedupd.daemon.policy.discarded import is_short_lived
from dedupd.daemon.system.paths import below

# Each of these is matched against a name as `names.in_words` gives it.
_TOP_FOLDER = re.compile(
    r"(?:my |eigene |meine |mes |mis )?"
    r"(?:pictures|bilder|images|imágenes|imagens|immagini|afbeeldingen|documents|dokumente)"
)
_DEVICE = re.compile(
    r"(?:.* )?(?:i? ?phone|i? ?pad|i? ?pod|android|galaxy|pixel|handy|mobile|tablet|laptop|notebook"
    r"|mac ?book|i? ?mac|pc|computer|nas|server|hdd|ssd|usb"
    r"|(?:hard|flash|usb|external) ?(?:drive|disk)"
    r"|stick|sd ?card|camera|kamera|canon|nikon|sony|fuji(?:film)?|olympus|go ?pro)s?"
    r"(?: (?:pro|max|mini|air|plus|eos|photos|pictures|fotos|[a-z]))*"
)
_GENERAL_WORD = re.compile(
    r"photos?|fotos?|foto's|pictures?|pics?|images?|imgs?|bilder|videos?|movies?|clips?|media"
    r"|files?|data|stuff|things|folders?|ordner|dossier|library|libraries|archives?|collections?"
    r"|gallery|originals?|masters|raws?|jpe?gs?|edits?|edited|exports?|imports?|imported|uploads?"
    r"|scans?|screenshots?|copy|copies|duplicates?|mirror|sync|shared?|public|private|inbox|incoming"
    r"|misc|miscellaneous|various|others?|random|sonstiges|diverses?|divers|varios|unsorted|sorted"
    r"|all|my|our|more|new|old|older|recent|saved|untitled|unknown|neue?r?|alte?|nouveau"
    r"|from|of|to|the|and|for|von|de|del|van|uit|dal|part|vol|disc|dvd|cd|dis[ck]|drive|card|roll"
    r"|dcim|google|icloud|dropbox|onedrive|nextcloud|users?|home|volumes?|mnt|year|month|day|week"
    r"|jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|märz|apr(?:il)?|ma[yi]|jun[ei]?|jul[yi]?|aug(?:ust)?"
    r"|sep(?:t|tember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?|st|nd|rd|th"
)
_CAMERAS_FOLDER = re.compile(r"\d{3}[0-9A-Z_]{5}")  # as in 100APPLE


@lru_cache(maxsize=4096)
def says_something(folder_name: str) -> bool:
    """Dates, numbers, cameras' folders, devices, temporary places and general words do not."""
    words = names.in_words(folder_name)
    is_a_place = names.is_passing(folder_name) or is_short_lived(folder_name)
    if is_a_place or _CAMERAS_FOLDER.fullmatch(folder_name) or _DEVICE.fullmatch(words):
        return False
    spoken = (word for word in words.split() if len(word) > 1)
    return not names.is_unsorted(folder_name) and not all(map(_GENERAL_WORD.fullmatch, spoken))


def is_general(folder_name: str) -> bool:
    """Whether a tree below it may be a mere copy, as below `Old`, `Backup` or `Photos`."""
    words = names.in_words(folder_name)
    is_a_top = words in ("photos", "fotos", "pictures", "bilder")
    is_plain = not re.search(r"\d", folder_name) and (is_a_top or names.is_unsorted(folder_name))
    return names.is_passing(folder_name) or bool(is_plain)


def label_of(folder: str, top: str) -> str:
    """The name of the nearest folder that says something, below the indexed folder `top`."""
    for step in below(folder, top):
        parent, name = os.path.split(step)
        is_a_home = os.path.basename(parent).lower() in ("home", "users")
        if is_a_home or _TOP_FOLDER.fullmatch(names.in_words(name)):
            break
        if says_something(name):
            return name
    return ""
