"""What a name says of a file or a folder. These are hints for ranking, and no reason to move."""

import os
import re
import unicodedata
from functools import lru_cache

# Each row is a regular expression, and the rows of a kind are alternatives. Letter case is ignored.
_HINTS = {
    # The word by which Windows, macOS, GNOME and KDE name a duplicate.
    "copy": (
        "copy|another copy|\\d+(?:st|nd|rd|th) copy",
        "kopie|weitere kopie|kopia|kopi|kopio|kopya|kopija|kópia|másolat|másolata",
        "copie|autre copie|copia|otra copia|altra copia|cópia|outra cópia|còpia",
        "копия|копія|копие|αντίγραφο|עותק|نسخة|salinan|bản sao|สำเนา",
        "副本|複製|拷貝|拷贝|复件|コピー|복사본|사본",
    ),
    # What people add to the name of a duplicate that they mean to work on.
    "edit": ("edit|edited|retouch|work|draft|bearbeitet|retouche|editad[oa]|modific[ao]t[ao]",),
    # What older Windows and Google Drive put between that word and the name.
    "of": ("of|von|de|di|van|av|af",),
    # What sync clients, and dedupd itself, add to a name that was taken.
    "clash": (
        r"\.sync-conflict-\d{8}-\d{6}\S*",  # Syncthing
        r" ?\([^()]*(?:confli[ckt]|konflikt|конфликт|冲突|競合)[^()]*\)",  # Dropbox, Nextcloud
        r"_conflict-\d{8}-\d{6}|_[^_]+_\w{3}-\d\d-\d{6}-\d{4}_\w*conflict\w*",  # ownCloud, Synology
        r"-(?:desktop|laptop)-\w{7,8}",  # OneDrive adds the computer's name
        r" \((?:restored|uploaded|imported)(?: \d+)?\)",
    ),
    # The counter of browsers, KDE and Takeout; then that of Finder and iCloud.
    "counter": (r" ?\(\d{1,3}\)| ?\[\d{1,2}\]", r"(?<=\d{3}) \d{1,2}|(?<=\d{4})[-~]\d"),
    # Passing folders, by a word anywhere in their name.
    "passing word": (
        "back ?ups?|bak|bkp|(?:daten|foto|bilder)?sicherung(?:en)?|sauvegardes?|respaldos?",
        "copias? de seguridad|cópias? de segurança|reservekopie|säkerhetskopia|kopia zapasowa",
        "záloha|yedek|бэкап|бекап|резервная копия|резервные копии|time machine|filehistory",
        "takeout|google takeout|downloads|whats ?app|telegram|viber|wechat|weixin|kakaotalk",
        "snapchat|recovered|recup dir|camera uploads|kamera uploads|instantupload",
        "old (?:laptop|pc|computer|mac|phone|drive|disk|hdd)s?",
    ),
    "passing part": ("备份|備份|バックアップ|백업|下载|下載|ダウンロード|다운로드|微信",),
    # Passing folders, by their whole name, since the word alone could be an event's.
    "passing name": (
        "download|téléchargements|descargas|scaricati|transferências|hämtningar|nedlastinger",
        "overførsler|lataukset|pobrane|stažené|stažené soubory|letöltések|i\\W?ndirilenler",
        "descărcări|загрузки|завантаження|λήψεισ|unduhan|הורדות|التنزيلات",
        "desktop|schreibtisch|bureau|escritorio|scrivania|bureaublad|pulpit|рабочий стол|桌面",
        "temp|tmp|cache|trash|papierkorb|corbeille|papelera|cestino|корзина",
        "signal|messenger|threema|line|skype|discord|slack|bluetooth|airdrop|attachments|received",
    ),
    # Folders of picked pictures, by a word in their name or in their parent's.
    "album word": (
        "[aá]lbums?|alben|[aá]lbumes|álbuns|альбомы?|best of|highlights|portfolio|wallpapers",
        "favou?rites|favoriten|favoris|favoritos|selections?|auswahl|sélection|selección",
        "calendar(?:io)?|kalender|calendrier|photo ?book|fotobuch|slideshows?|diashow",
        "prints?|drucken|abzüge|imprim[ie]r",
    ),
    # Folders that were never sorted. They are ordinary places, and lose only a tie.
    "unsorted": (
        r"dcim|camera|camera roll|imports?|incoming|inbox|unsorted|to sort|misc|old|dump|sd ?card",
        "new folder|untitled folder|neuer ordner|nouveau dossier|nueva carpeta|nuova cartella",
    ),
}


def _any(kind: str) -> str:
    return "(?:" + "|".join(_HINTS[kind]) + ")"


_COPY = _any("copy")
_NAMED_COPY = re.compile(
    rf"(?:(?P<a>.+?)(?: [-–—] | ?\(|[ _-]| ?の| ?的)|(?P<b>.+)(?=[副拷]))"
    rf"{_COPY}(?: ?\d+| \(\d+\))?\)?"
    rf"|{_COPY}(?: \(\d+\))? (?:{_any('of')} |[-~] )(?P<c>.+)",
    re.IGNORECASE,
)
_NUMBERED = re.compile(rf"(.+?)(?:{_any('clash')}|{_any('counter')})", re.IGNORECASE)
_PASSING = re.compile(
    rf"(?:^| ){_any('passing word')}(?: |$)|{_any('passing part')}|^{_any('passing name')}$"
)
_TO_EDIT = re.compile(rf"(.+?)(?: - |[ _-]){_any('edit')}\d?", re.IGNORECASE)
_ALBUM = re.compile(rf"(?:^| ){_any('album word')}(?: |$)|アルバム|相册|相簿|앨범")
_UNSORTED = re.compile(_any("unsorted"))
# A word after another file's stem, such as -edit or _bw. A mere number is a camera's counter.
_ADDED_WORD = re.compile(r"[ _.~-]+\(?(?!orig)(?=[^\W\d_])")
_IPHONE_EDIT = re.compile(r"^img_e(?=\d)")


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def folded_stem(path: str) -> str:
    return folded(os.path.splitext(os.path.basename(path))[0])


def possible_originals(path: str) -> set[str]:
    """The folded stems of which this file's name would be an edit's: `a` for `a-bw.jpg`."""
    stem = folded_stem(path)
    stems = {stem[: found.start()] for found in _ADDED_WORD.finditer(stem)}
    return (stems | {_IPHONE_EDIT.sub("img_", stem)}) - {stem}


def source_of_duplicate(name: str) -> str:
    """`a` for `a copy`, `a - Copy (2)` or `Copy of a`; empty if it is no such name."""
    found = _NAMED_COPY.fullmatch(unicodedata.normalize("NFC", name))
    return next(filter(None, found.groups())) if found else ""


def source_of_numbered(name: str) -> str:
    """`a` for `a (1)`, or for a sync client's conflicted copy of it."""
    found = _NUMBERED.fullmatch(unicodedata.normalize("NFC", name))
    return found[1] if found else ""


def source_of_edit(name: str) -> str:
    """`a` for `a_edit`."""
    found = _TO_EDIT.fullmatch(unicodedata.normalize("NFC", name))
    return found[1] if found else ""


def is_copys(name: str) -> bool:
    """Of a folder's name, or a file's without its suffix."""
    return bool(source_of_duplicate(name) or source_of_numbered(name))


def is_copys_file(path: str) -> bool:
    return is_copys(os.path.splitext(os.path.basename(path))[0])


def _words(name: str) -> str:
    """`PhoneBackup_2016 (2)` is `phone backup`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.split(r"[\s\d_.,+()\[\]-]+", folded(spaced))).strip()


@lru_cache(maxsize=4096)
def is_passing(folder_name: str) -> bool:
    return any(_PASSING.search(_words(name)) for name in (folder_name, folder_name.lower()))


@lru_cache(maxsize=4096)
def is_untidy(folder_name: str) -> bool:
    """A copy of another folder, or one that nobody has named."""
    return is_copys(folder_name) or bool(_UNSORTED.fullmatch(_words(folder_name)))


def is_albums(folder: str) -> bool:
    """Whether a folder, given from its root, is called what an album would be."""
    return any(_ALBUM.search(_words(name)) for name in folder.split("/")[-2:])


def is_only_a_date(folder: str) -> bool:
    """As an import leaves it: `2021/11`, where a person would write `2021/Kyoto`."""
    return not _words(os.path.basename(folder))
