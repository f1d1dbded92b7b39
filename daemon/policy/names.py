"""What a name says of a file or a folder. These are hints for ranking, and no reason to move."""

import os
import re
import unicodedata
from functools import lru_cache

from dedupd.daemon.policy.code_pages import is_garbled, spells
from dedupd.daemon.system.paths import folded, steps_of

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
    # Folders that may have picked pictures, by a word in their name or in their parent's.
    "album word": ("[aá]lbums?|alben|[aá]lbumes|álbuns|альбомы?",),
    # The same, where the word says that they were picked.
    "selection word": (
        "best of|highlights|portfolio|wallpapers",
        "favou?rites|favoriten|favoris|favoritos|selections?|auswahl|sélection|selección",
        "calendar(?:io)?|kalender|calendrier|photo ?book|fotobuch|slideshows?|diashow",
        "prints?|drucken|abzüge|imprim[ie]r",
    ),
    # The words in the names that cameras, phones, scanners and apps give their files.
    "machine word": (
        "img|image|images|imagen|imagem|immagine|bild|pic|picture|photo|foto|video|vid|mvi|mov",
        "movie|clip|dsc[a-z]?|dscn|imgp|pict|pxl|mvimg|gopr|dji|cimg|burst|cover|top|pano|hdr",
        "mp|raw|original|orig|hevc|jpe?g|png|heic|tiff?|wp|win|pro",
        "scan|scanned|document|untitled|unnamed|file|download|export|exported|output|capture",
        "whatsapp|wa|signal|telegram|viber|snapchat|received|fb|messenger|facebook|instagram|ios",
        "fullsizerender|fullsizeoutput|rpreplay|final|vlcsnap|pasted|clipboard|ezgif|com|temp|tmp",
        "edit|edited|effects|collage|animation|enhanced|nr|sr|resized|scaled|cropped|compressed",
        "small|medium|large|thumb|preview|lr|hd|px|min|at|on|am|pm|um|om|alle|às|à|a las|las",
    ),
    # Names in which every word is a machine's, such as the title of the app in a screenshot.
    "machine name": (
        r"(?:screen ?(?:shot|recording|record)|cleanshot|bildschirm(?:foto|aufnahme)|schermata"
        r"|capture d.[eé]cran|captura de (?:pantalla|tela|ecrã)|schermafbeelding|skärmavbild"
        r"|zrzut ekranu|снимок экрана|スクリーンショット|屏幕截图|螢幕擷取畫面|微信图片|스크린샷)"
        r"(?:[ _-]+\w{1,4})?[ _(-]*\d{4}.*",
        r"pxl_\d{8}_\d+(?:[.~-][\w-]+)*|pexels-.*|.*-unsplash|.*[_-][0-9a-f]{20,}.*",
        r"syno(?:photo|file|video)[_:]\w+",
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
_SELECTION = re.compile(rf"(?:^| ){_any('selection word')}(?: |$)")
_ALBUM = re.compile(
    rf"(?:^| ){_any('album word')}(?: |$)|アルバム|相册|相簿|앨범|{_SELECTION.pattern}"
)
_UNSORTED = re.compile(_any("unsorted"))
_MACHINE_WORD = re.compile(f"{_any('machine word')}|{_COPY}")
_MACHINE_NAME = re.compile(_any("machine name"))
# Two letters or more, or a year. A run of letters and digits such as `a3f9` is neither.
_WORD = re.compile(r"\D{2,}|(?:19|20)\d\d")
# Japanese, Chinese, Thai and Lao, Burmese, and Khmer.
_UNSPACED_LETTERS = re.compile(
    r"[\u3040-\u30ff\uff66-\uff9f\u3400-\u9fff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"
)
# A month or a year that looks like a counter.
_WITH_A_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d[ -]\d\d?$|\([5-9]\d\)$")
# No camera of those years named its files. An unset clock begins a decade.
_TYPED_DATE = re.compile(r"(?:^| )(?!19[78]0.01.01)(?:18[4-9]\d|19[0-8]\d|199[0-4])[-.][01]\d\b")
_FEWEST_WORDS, _LETTERS_A_WORD = 3, 2  # the second is for scripts that leave no spaces
# A word after another file's stem, such as -edit or _bw. A mere number is a camera's counter.
_ADDED_WORD = re.compile(r"[ _.~-]+\(?(?!orig)(?=[^\W\d_])")
_IPHONE_EDIT = re.compile(r"^img_e(?=\d)")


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


def title_in(path: str) -> str:
    """A name that a person gave, such as `Grandma and Joe at the lake`; or nothing."""
    title = without_copy_marks(os.path.splitext(os.path.basename(path))[0])
    if is_garbled(title):
        return title
    if _MACHINE_NAME.fullmatch(folded(title)):
        return ""
    words = [word for word in _words_in(title) if not word.isdigit()]
    spoken = [word for word in words if not _MACHINE_WORD.fullmatch(word)]
    unspaced = len(_UNSPACED_LETTERS.findall("".join(spoken))) // _LETTERS_A_WORD
    # `Ann at home` is three words, but `IMG_1 Rome edited HDR` is only one of a person's.
    is_sentence = len(words) >= _FEWEST_WORDS and len(spoken) * 2 > len(words)
    if not (
        is_sentence or _TYPED_DATE.search(title) or max(len(spoken), unspaced) >= _FEWEST_WORDS
    ):
        return ""
    return title if " " in title else title.replace("_", " ")


def says_all_of(path: str, title: str) -> bool:
    """Whether a file's name has every word of `title` that a person chose."""
    if is_garbled(title):
        return spells(os.path.basename(path), title)
    name = set(_words_in(folded_stem(path)))
    return all(word in name or _MACHINE_WORD.fullmatch(word) for word in _words_in(title))


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED_LETTERS.search(word))


def count_of_words(words: list[str]) -> int:
    return sum(len(word) // _LETTERS_A_WORD if is_unspaced(word) else 1 for word in words)


def without_copy_marks(name: str) -> str:
    stem = unicodedata.normalize("NFC", name)
    while source := source_of_duplicate(stem) or source_of_numbered(stem):
        if _WITH_A_DATE.search(stem):
            break
        stem = source
    return stem.strip()


def spaced(name: str) -> str:
    """Only its letters and digits. Vowel signs and bytes that are no text count as letters."""

    def kept(found: re.Match[str]) -> str:
        is_of_an_emoji = "\ufe00" <= found[0] <= "\ufe0f"
        is_a_letter = unicodedata.category(found[0]) in ("Mn", "Mc", "Cs") and not is_of_an_emoji
        return found[0] if is_a_letter else " "

    return re.sub(r"[\W_]", kept, name)


def _words_in(name: str) -> list[str]:
    return [run for run in spaced(folded(name)).split() if _WORD.fullmatch(run)]


def in_words(name: str) -> str:
    """`PhoneBackup_2016 (2)` is `phone backup`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.split(r"[\s\d_.,+()\[\]-]+", folded(parted))).strip()


@lru_cache(maxsize=4096)
def is_passing(folder_name: str) -> bool:
    return any(_PASSING.search(in_words(name)) for name in (folder_name, folder_name.lower()))


@lru_cache(maxsize=4096)
def is_untidy(folder_name: str) -> bool:
    """A copy of another folder, or one that nobody has named."""
    return is_copys(folder_name) or is_unsorted(folder_name)


def is_a_place(folder_name: str) -> bool:
    """Whether all of its name is that of a passing or an unsorted folder."""
    return is_unsorted(folder_name) or bool(_PASSING.fullmatch(in_words(folder_name)))


def is_unsorted(folder_name: str) -> bool:
    return bool(_UNSORTED.fullmatch(in_words(folder_name)))


def is_albums(folder: str) -> bool:
    """Whether a folder, given from its root, is called what an album would be."""
    return any(_ALBUM.search(in_words(name)) for name in steps_of(folder)[-2:])


def is_a_selection(folder_name: str) -> bool:
    return bool(_SELECTION.search(in_words(folder_name)))


def is_only_a_selection(folder_name: str) -> bool:
    return bool(_SELECTION.fullmatch(in_words(folder_name).removeprefix("to ")))


def is_only_a_date(folder: str) -> bool:
    """As an import leaves it: `2021/11`, where a person would write `2021/Kyoto`."""
    return not in_words(os.path.basename(folder))
