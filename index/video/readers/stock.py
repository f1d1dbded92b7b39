"""The values that programs write into a video's tags by themselves.

A person can type into any tag, so it is harmless only with a value that is listed here.
"""

import re

_VERSION = r"v?\d+(\.\d+){1,3}"
_PROGRAMS = (
    _VERSION,  # of a phone's system
    r"Lavf[\d.]*|Lavc[\d.]*( [a-z0-9_-]+)?",
    rf"HandBrake {_VERSION}( \d{{10}})?",
    rf"libebml {_VERSION} \+ libmatroska {_VERSION}",
    rf"mkvmerge {_VERSION} \('[^']{{1,60}}'\) \d\d-bit",
    rf"(libwebm-|QTmuxingAppLibWebM-|QTwritingAppLibWebM-|MEncoder |VirtualDubMod ){_VERSION}",
    rf"GStreamer (matroskamux version {_VERSION}|Matroska muxer)",
    r"Google|google/video-file|Chrome|CanonMVI\d\d",
    # The names of codecs, in the place of a program's.
    r"[HhXx]\.?26[345]|HEVC|(JVT/)?AVC Coding|HEVC Coding|MPEG-4 Video|Photo - JPEG|Motion JPEG",
    r"(GoPro|Ambarella) (AVC|H\.265|HEVC) encoder|(AVC|HEVC) encoder",
    r"Apple ProRes (422( HQ| LT| Proxy)?|4444( XQ)?)",
)
_TRACK_NAMES = (
    r"(Video|Sound|Subtitle|TimeCode|Data|Hint|ClosedCaption|Metad?)Handler?",  # FFmpeg, Android
    r"Core Media (Video|Audio|Metadata|Time Code|Text|Subtitle|Closed Caption|Data Handler)",
    r"(Apple |Mainconcept (MP4 )?)?(Video|Sound|Text|Time Code|Timed Metadata) Media Handler",
    r"(Apple )?Alias Data Handler",
    r"(L-SMASH|Bento4|GPAC ISO) (Video|Audio|Sound) (Media )?Handler",
    r"(GoPro|Ambarella) (AVC|H\.265|HEVC|AAC|TCD|MET|SOS|EXT)",
    r"DJI[. ](AVC|HEVC|AAC|[Mm]eta|dbgi|Subtitle)",
    r"ISO Media file produced by Google Inc\.( Created on: \d\d/\d\d/\d{4}\.)?",
)
_PROGRAM = "|".join(_PROGRAMS)
_BRAND = r"[ -~]{1,4}"
_VALUES = {
    "encoder software ©too ©swr isft _statistics_writing_app": _PROGRAM,
    # FFmpeg copies the byte that gives the length of a name along with it.
    "handler_name": rf"[\x00-\x1f]?({'|'.join(_TRACK_NAMES)})",
    "com.android.version minor_version bps number_of_frames number_of_bytes": r"\d+(\.\d+){0,3}",
    "major_brand": _BRAND,
    "vendor_id": rf"{_BRAND}|(\[0\]){{4}}",
    "compatible_brands": r"((iso|mp4|avc|av0|hvc|hev|3g[p2]|M4[VA]|dby|cmf)[\w ]?|qt {0,2}"
    r"|dash|mmp4|MSNV|XAVC|CAEP|niko|pana)+",
    "duration": r"\d+:\d\d:\d\d\.\d+",
    "timecode": r"00:00:00[:;]00",
    "_statistics_writing_date_utc": r"[\d :-]{19}",
    "_statistics_tags": r"BPS DURATION NUMBER_OF_FRAMES NUMBER_OF_BYTES",
}
_PATTERNS = {key: re.compile(value) for keys, value in _VALUES.items() for key in keys.split()}


def is_stock_tag(key: str, words: str) -> bool:
    """`key` is in lower case."""
    pattern = _PATTERNS.get(key.removesuffix("-eng"))
    return bool(pattern and pattern.fullmatch(words))
