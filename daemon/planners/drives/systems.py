"""Guess which files of a drive belong to an operating system, a program or a cache.

A name such as `Windows` counts only beside the other signs of a system. In a home folder only known
caches and programs count. Each row is a regular expression for a folded path.
"""

import os
import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from dedupd.daemon.exports.folder_files import names_in
from dedupd.daemon.roots.exclusions import PACKAGES
from dedupd.daemon.system.paths import below, folded, joined, relative, steps_of, unslashed
from dedupd.index.formats import MEDIA_SUFFIXES, suffix_of

# What people write. It is theirs in any cache, and is named first of what is left.
DOCUMENTS = frozenset(
    f".{each}"
    for each in """doc docx odt rtf wpd wps pages xls xlsx ods numbers ppt pptx odp key pub pdf
    psd ai indd ged docm xlsm xlsb pptm pps ppsx vsd one wri wks wk1 wk4 xlr wdb
    sxw sxc cwk abw xcf cdr""".split()  # noqa: SIM905
)
_PACKAGE = re.compile(rf"\.(?:{'|'.join(PACKAGES)})[/\\]", re.IGNORECASE)
# Mail, accounts and passwords, which old programs kept beside themselves.
_ALWAYS_THE_OWNERS = re.compile(
    r".*(?:\.(?:pst|ost|dbx|mbx|mbox|eml|emlx|msg|wab|qdf|qbw|mny|kdbx?|ged|ftm|ftw|mdb|accdb"
    r"|nsf|qd[bt]|qif|qbb|tax\d{0,4})|wallet\.dat)"
)
# Among a program's files, these names show what a person has saved, scanned or been sent.
_SAVED_BY_A_PERSON = re.compile(
    r"(?!^users/)(?:^|/)(?:my [^/]+|scans|msscan|scanned[^/]*|(?:photo )?albums|screenshots"
    r"|userdata|saves|documents|desktop|users?|drawings|(?<=data/)[^/]+/files"
    r"|saved? ?games|received files|attach(?:ments)?|embedded|bureau|escritorio|bureaublad|burn)/"
    r"|/(?:(?:img|dsc[nf]?|pict|cimg|mvi|vid)[_-]?\d{4}|scan[ _-]?\d|screenshot[ _-]\d)[^/]*$"
    r"|/temp/[^/]*scan[^/]*$|(?:diary|journal|letter|notes)[^/]*\.txt$"
)
_MAILBOX = re.compile(
    r"/(?:mails?|imapmail|messages?(?: store)?|identities|(?:chat ?)?history"
    r"|chat ?logs|(?:mirc|trillian|miranda|icq|aim)[^/]*/(?:[^/]+/)*logs)/"
)
_NO_MAIL = (*MEDIA_SUFFIXES, ".dll", ".exe", ".ico", ".mui")
# Old programs kept their users' data beside themselves. So there, only these are a program's.
_AMONG_PROGRAMS = re.compile(
    r"(?:program files(?: \(x86\))?|programme|programdata|opt|[^/]+/all users/application data"
    r"|applications|library(?:/application support)?+(?=/[^/]+/))/"
    r"(?!(?:microsoft|windows[^/]*|common files|package cache|packages|homebrew|local|apple[^/]*"
    r"|caches|logs|fonts|frameworks|extensions|preferences|audio|printers|receipts|updates"
    r"|developer|desktop pictures|screen savers|colorsync|dictionaries|keychains)/)"
)
# People give these names to folders too, and Windows 98 kept their documents in its own.
_NAMED_LIKE_A_PROGRAMS = re.compile(
    r"(?:boot(?!/grub|/efi)|drivers|intel|amd|nvidia|developer)/|win(?:dows|nt)/(?!sys|microsoft"
    r"|win|servic|soft|boot|app|\$|(?:assembly|inf|fonts|help|logs|temp|installer|prefetch|web"
    r"|media|debug|panther|resources|cursors|security|diagnostics|globalization|rescache)/)[^/]+/"
)
_OF_A_PROGRAM = frozenset(
    f".{each}"
    for each in """exe dll sys ocx drv cpl scr ax vxd com mui cat inf winmd pri tlb olb pdb lib rll
    msi msp mst cab pak asar bin dat res resources nls efi so a o dylib node jar class war py pyc
    pyd pl pm rb tcl lua js mjs map ts vbs ps1 psd1 psm1 sh bat cmd c h cpp hpp qml qm mo lng lang
    ini cfg conf config manifest json xml xsd xsl xaml yaml yml toml plist properties reg policy
    htm html css chm hlp cnt md txt log tmp lock sig pem crt cer lnk url desktop dic aff icc icm
    ico cur ani svg wmf emf icns dds ttf ttc otf fon woff woff2 pfb pfm wav mid ogg dot dotx xlt
    xltx pot potx""".split()  # noqa: SIM905
).union(MEDIA_SUFFIXES, DOCUMENTS)
# No name in these says anything of a person.
_ONLY_A_PROGRAMS = re.compile(
    r"\.(?:app/contents|framework)/|thumbnails/|(?:^|/)(?:node_modules|site-packages|extensions|winsxs)/"
    r"|^(?:usr/(?:share|lib\w*|include)|system/library)/"
)
_A_PROGRAMS_DOCUMENT = re.compile(
    r"^etc/|/(?:help|templates?|samples?|manuals?|system32(?!/config/)|common files)/"
    r"|/(?:licen[cs]e|eula|readme)(?:[^a-z/][^/]*)?\.\w+$"
    r"|/(?:(?:user ?)?(?:manual|guide)|help)\.\w+$"
)
# The folders of samples are also where people put pictures of their own.
_SAMPLES = (
    "blue hills|sunset|water lilies|winter(?: leaves)?|autumn leaves|creek|desert(?: landscape)?"
    "|dock|forest(?: flowers)?|frangipani flowers|garden|green sea turtle|humpback whale|tree"
    "|oryx antelope|toco toucan|waterfall|chrysanthemum|hydrangeas|jellyfish|koala|lighthouse"
    "|penguins|tulips|kalimba|maid with the flaxen hair|sleep away|beethoven's symphony[^/]*"
    r"|new stories \(highway blues\)|wildlife|bear|butterfly|lake"
)


def _any(*rows: str) -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join(rows)})(?:/|$)", re.DOTALL)


class _System(NamedTuple):
    """`signs` are paths below its top, of which one pair must be there."""

    name: str
    signs: tuple[tuple[str, str], ...]
    files: re.Pattern[str]


_HOMES = "(?:users|documents and settings|dokumente und einstellungen)"
_SYSTEMS = (
    _System(
        "Windows",
        (
            *((f"{each}/system32", "") for each in ("windows", "winnt")),
            *((f"{each}/common files", "") for each in ("program files", "program files (x86)")),
            ("windows/system", "windows/win.ini"),
        ),
        _any(
            "win(?:dows|nt)(?!/(?:desktop|profiles|personal|my documents|csc"
            "|application data|all users)/)",
            r"program files(?: \(x86\))?|programme|programdata|perflogs|boot|efi|i386",
            r"recovery/(?:windowsre|oem|logs|customizations|reagent[^/]*|[\da-f-]{36})",
            r"\$(?:windows\.~\w+|winreagent|sysreset|getcurrent|av\w+)|msocache|config\.msi|swsetup",
            "system volume information|intel|amd|nvidia|drivers|windowsapps",
            r"(?:pagefile|hiberfil|swapfile|config|io|msdos)\.sys|boot(?:mgr|nxt|\.ini|sect\.bak)",
            r"ntldr|ntdetect\.com|autoexec\.bat|command\.com|dumpstack\.log(?:\.tmp)?",
            rf"{_HOMES}/(?:default(?: user)?|localservice|networkservice)",
            rf"{_HOMES}/all users/(?:application data|start menu|templates|drm)",
            rf"{_HOMES}/(?:public|all users)/(?:[^/]+/){{1,2}}sample (?:pictures|music|videos)"
            rf"/(?:{_SAMPLES})\.\w+",
        ),
    ),
    _System(
        "macOS",
        (("system/library", ""), ("library/preferences", "private/var")),
        _any(
            "system(?!/volumes/data/)|applications|developer|bin|sbin|usr|cores|opt|etc|tmp|var",
            r"library(?!/(?:webserver|server|mail)/)|private(?!/var/(?:root|mail)/)|\.vol",
            r"mach_kernel|\.file|\.hotfiles\.btree|\.volumeicon\.icns",
        ),
    ),
    _System(
        "Linux",
        (
            ("etc/passwd", "usr"),
            ("etc/os-release", "usr"),
            ("etc/fstab", "usr"),
            ("etc", "usr/lib"),
        ),
        _any(
            r"bin|boot|dev|etc|lib(?:32|64|x32|exec)?|proc|sbin|sys|opt|snap|swap(?:file|\.img)",
            "usr(?!/home/)|run(?!/media/)",
            r"var/(?:cache|log|lock|run|crash|lib/(?:apt|dpkg|rpm|dnf|pacman|flatpak|snapd|systemd))",
            r"(?:initrd\.img|vmlinuz)(?:\.old)?",
        ),
    ),
)
_PROGRAMS_DATA = (
    r"(?:appdata|local settings|application data|lokale einstellungen|anwendungsdaten|\.config"
    r"|library/(?:application support|containers|group containers)|\.local/share|\.var|\.mozilla"
    r"|android/data)"
)
# These may lie at any depth.
_ANYWHERE = _any(
    rf"{_PROGRAMS_DATA}/(?:[^/]+/)*?(?:cache2?|caches|(?:code |gpu|shader|media |inet|web|image|"
    r"thumb|startup|offline)cache|cache_data|cachestorage|temporary internet files|thumbnails"
    r"|extensions|crashpad|crashdumps|stickers|stickercache|emoticons|emoji|app-\d+(?:\.\d+)+)",
    r"appdata/local/(?:temp|programs|iconcache\.db|microsoft/(?:windows|windowsapps|onedrive))",
    r"appdata/local/packages/[^/]+/(?:ac|tempstate|settings|localstate/assets)",
    r"appdata/roaming/microsoft/windows/(?:themes|recent|start menu|sendto|libraries|cookies)",
    r"local settings/(?:temp|history)|ntuser\.(?:dat[^/]*|ini|pol)",
    r"(?<!documents/)(?<!desktop/)(?<!downloads/)library/(?:caches|logs|saved application state"
    r"|webkit/[^/]+/websitedata/networkcache)",
    r"\.cache|\.thumbnails|[^/]+\.app/contents|[^/]+\.framework/versions|steamapps/common",
    r"node_modules|site-packages|__pycache__|\.(?:npm|gradle|rustup|m2/repository|cargo/registry)",
    r"\.vscode/extensions|\.local/share/(?:flatpak|icons)|android/obb|whatsapp stickers",
    r"albumart(?:small|_\{[\da-f-]+\}_(?:large|small))\.jpg",  # Windows Media Player's
    # What a camcorder keeps of its own clips.
    r"bdmv/(?:index\.bdm|movieobj\.bdm|clipinf|playlist)|avchdtn|avf_info",
)
_MESSAGES = re.compile(
    r"(?:^|/)[^/]*(?:mail|outlook|thunderbird|messages|mobilesync|whatsapp|telegram|signal|viber)"
    r"[^/]*(?<!stickers)/(?!(?:.*/)?(?:[^/]*stickers|stickercache|code cache|gpucache)/)"
)
_IN_A_PROGRAMS_PLACE = re.compile(rf"(?:^|/)(?:{_PROGRAMS_DATA}|library|\.[^/]+)/|^{_HOMES}/")


class Systems:
    """Looks only at what is in the source, and at no folder above it."""

    def __init__(self, top_of: Callable[[str], str]) -> None:
        self._top_of, self._in = top_of, cache(_systems_in)

    def reason_for(self, path: str, is_a_link: bool = False) -> str:
        """Empty if it may be its owner's."""
        top = self._top_of(path)
        name = "/".join(steps_of(folded(relative(path, top))))
        if _ALWAYS_THE_OWNERS.fullmatch(name):
            return ""
        for folder in (*below(os.path.dirname(path), top), top):
            for system in self._in(folder):
                inner = "/".join(steps_of(folded(relative(path, folder))))
                if system is _CACHE and not (_is_a_document(name) or _may_be_the_owners(inner)):
                    return "it is in a folder that is marked as a cache"
                if system.files.match(inner):
                    reason = f"it seems to belong to {system.name} or to one of its programs"
                    return "" if _may_be_the_owners(inner) and not is_a_link else reason
        if is_a_link and _IN_A_PROGRAMS_PLACE.search(name):
            return "it is a link that a system or a program has made"
        starts = (0, *(found.end() for found in re.finditer("/", name)))
        inner = next((name[start:] for start in starts if _ANYWHERE.match(name, start)), "")
        is_theirs = _is_a_document(name) or _MESSAGES.search(name)
        if not inner or (is_theirs and ".app/contents/" not in name) or _may_be_the_owners(inner):
            return ""
        return "it seems to belong to a program or its cache"


def is_always_the_owners(path: str) -> bool:
    """By its name, whatever program has it among its own files."""
    name = folded(os.path.basename(path))
    return _is_a_document(name) or bool(_ALWAYS_THE_OWNERS.fullmatch(name))


def _may_be_the_owners(inner: str) -> bool:
    """By its path from the program's place on. Old programs saved people's work beside them."""
    if _ONLY_A_PROGRAMS.search(inner):
        return False
    is_mail = _MAILBOX.search(inner) and suffix_of(inner) not in _NO_MAIL
    is_a_document = _is_a_document(inner) and not _A_PROGRAMS_DOCUMENT.search(inner)
    return bool(is_mail or is_a_document or _SAVED_BY_A_PERSON.search(inner) or _is_unknown(inner))


def _is_unknown(inner: str) -> bool:
    is_a_command = inner.startswith("opt/") and not suffix_of(inner)
    is_known = is_a_command or suffix_of(inner) in _OF_A_PROGRAM or ".so." in inner
    is_unnamed = re.search(r"/(?:licen[cs]e|readme|copying|notice|version)$", inner)
    if _NAMED_LIKE_A_PROGRAMS.match(inner):
        is_known = suffix_of(inner) != ".txt" and (is_known or not re.search(r"\.[a-z]+$", inner))
        return not (is_known or _A_PROGRAMS_DOCUMENT.search(inner))
    return bool(_AMONG_PROGRAMS.match(inner)) and not (is_known or is_unnamed)


def is_in_a_document(path: str) -> bool:
    """On a Mac, a document may be a folder."""
    return bool(_PACKAGE.search(path))


def _is_a_document(name: str) -> bool:
    return suffix_of(name) in DOCUMENTS or is_in_a_document(name)


_CACHE = _System("a cache", (("cachedir.tag", ""),), re.compile("(?!)"))


def _systems_in(folder: str) -> list[_System]:
    names = {folded(name): name for name in names_in(folder)}

    def has(sign: str) -> bool:
        first, *rest = steps_of(unslashed(sign)) or [""]
        if not first or (first in names and not rest):
            return True
        return first in names and rest[0] in map(folded, names_in(joined(folder, names[first])))

    return [each for each in (*_SYSTEMS, _CACHE) if any(all(map(has, s)) for s in each.signs)]
