"""Pairs of pictures at the edge of what verification can tell apart, for margins.py.

Each label follows from how the pair was made. Photos and programs come in two halves: the
thresholds are set on the first, and the second shows what to expect elsewhere.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageEnhance, ImageFilter, ImageFont
from programs import FOR_TUNING, HELD_OUT, Filter, Program, decode, encode
from sliders import SLIDERS, is_plain_to_see

COPY = "copy"
Programs = dict[str, Program]


@dataclass(frozen=True)
class Case:
    """`copy` may go for `original` only if `change` is COPY."""

    change: str
    program: str
    source: str
    original: bytes
    copy: bytes


def _dotted(
    image: Image.Image, rng: random.Random, side: float, red: bool = False, levels: int = 70
) -> Image.Image:
    """A dot that stands at least `levels` from its ground, in grey or in one channel."""
    radius = side / 2
    for _ in range(100):
        x, y = (rng.randrange(20, n - 20) for n in image.size)
        ground = np.asarray(image.crop((x - 2, y - 2, x + 3, y + 3))).mean(axis=(0, 1))
        if not red or np.abs(ground - (200, 20, 20)).max() >= levels:
            break
    grey = round(ground.mean() + (levels if ground.mean() < 128 else -levels))
    image = image.copy()
    ImageDraw.Draw(image).circle((x, y), radius - 0.5, (200, 20, 20) if red else (grey,) * 3)
    return image


def _cloned(image: Image.Image, rng: random.Random, side: int) -> Image.Image:
    """A patch from nearby, as a retoucher takes it, that differs by 24 levels somewhere."""
    for _ in range(1000):
        x, y = (rng.randrange(2 * side, n - 2 * side) for n in image.size)
        old, new = (image.crop((left, y, left + side, y + side)) for left in (x, x + side))
        if np.max(ImageChops.difference(old.reduce(4), new.reduce(4)).convert("L")) >= 24:
            break
    image = image.copy()
    image.paste(new, (x, y))
    return image


def _tinted(image: Image.Image, rng: random.Random, side: int) -> Image.Image:
    pixels = np.array(image.convert("YCbCr"))
    x, y = (rng.randrange(n - side) for n in image.size)
    patch = pixels[y : y + side, x : x + side, 2]
    patch[:] = (patch + (20.0 if patch.mean() < 128 else -20.0)).clip(0, 255)
    changed = image.copy()
    tinted = Image.fromarray(pixels, "YCbCr").crop((x, y, x + side, y + side))
    changed.paste(tinted.convert("RGB"), (x, y))
    return changed


def _watermarked(image: Image.Image) -> Image.Image:
    image, ink = image.copy(), 0 if np.mean(image) > 128 else 255
    place, font = (image.width // 8, image.height // 2), ImageFont.load_default(image.width // 9)
    layer = Image.new("L", image.size)
    ImageDraw.Draw(layer).text(place, "SAMPLE", 26, font)
    image.paste((ink,) * 3, mask=layer)
    return image


def _shifted(image: Image.Image, levels: int) -> Image.Image:
    signed = levels if np.mean(image) < 128 else -levels
    return image.point(lambda level: level + signed)


def _with_levels(image: Image.Image, levels: np.ndarray) -> Image.Image:
    changed = Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
    changed.info = image.info
    return changed


def _noisy(image: Image.Image, rng: random.Random, levels: float = 3) -> Image.Image:
    shape = image.height, image.width, 1
    noise = np.random.default_rng(rng.getrandbits(32)).normal(0, levels, shape)
    return _with_levels(image, np.asarray(image) + noise)


def _curved(image: Image.Image, levels: float, waves: float) -> Image.Image:
    """Half a wave lifts the middle tones, and a whole one is an S-curve."""
    pixels = np.asarray(image, np.float32)
    return _with_levels(image, pixels + levels * np.sin(2 * np.pi * waves * pixels / 255))


def _vignetted(image: Image.Image, share: float) -> Image.Image:
    y, x = (np.linspace(-1, 1, n) ** 2 for n in (image.height, image.width))
    return _with_levels(image, np.asarray(image) * (1 - share * (y[:, None] + x) / 2)[..., None])


def _hue_turned(image: Image.Image, degrees: float) -> Image.Image:
    pixels, angle = np.asarray(image, np.float32), np.radians(degrees)
    coloured = pixels - pixels.mean(axis=2, keepdims=True)
    across = (np.roll(coloured, 1, axis=2) - np.roll(coloured, -1, axis=2)) / np.sqrt(3)
    return _with_levels(image, pixels + coloured * (np.cos(angle) - 1) + across * np.sin(angle))


def _denoised(noisy: Image.Image, clean: Image.Image, radius: float) -> Image.Image:
    """Smoothed wherever the scene has no edge."""
    edges = clean.convert("L").filter(ImageFilter.FIND_EDGES).filter(ImageFilter.MaxFilter(5))
    smooth = noisy.filter(ImageFilter.GaussianBlur(radius))
    return Image.composite(noisy, smooth, edges.point(lambda level: 255 * (level > 24)))


def _shows(before: Image.Image, after: Image.Image) -> bool:
    """Whether a tenth of the picture changed by three levels. A grey photo has no saturation."""
    change = np.asarray(ImageChops.difference(before.reduce(8), after.reduce(8))).max(axis=2)
    return bool(np.quantile(change, 0.9) >= 3)


# Sizes are in pixels of the copy, so each takes the size of one of those.
EDITS: dict[str, Callable[[Image.Image, random.Random, float], Image.Image]] = {
    "red dot, 5 pixels": lambda image, rng, pixel: _dotted(image, rng, 5 * pixel, red=True),
    "grey dot, 5 pixels": lambda image, rng, pixel: _dotted(image, rng, 5 * pixel),
    "faint dot, 4 pixels": lambda image, rng, pixel: _dotted(image, rng, 4 * pixel, levels=30),
    "cloned patch, 12 pixels": lambda image, rng, pixel: _cloned(image, rng, round(12 * pixel)),
    "tinted patch, 24 pixels": lambda image, rng, pixel: _tinted(image, rng, round(24 * pixel)),
    "watermark at 10%": lambda image, rng, pixel: _watermarked(image),
    "4 levels brighter or darker": lambda image, rng, pixel: _shifted(image, 4),
    "blurred": lambda image, rng, pixel: image.filter(ImageFilter.GaussianBlur(1.2 * pixel)),
    "sharpened": lambda image, rng, pixel: image.filter(ImageFilter.UnsharpMask(2 * pixel, 80, 0)),
}
# Each takes a direction, 1 or -1.
FAINT_EDITS: dict[str, Callable[[Image.Image, int], Image.Image]] = {
    "saturation, 10%": lambda image, sign: ImageEnhance.Color(image).enhance(1 + sign / 10),
    "contrast, 4%": lambda image, sign: ImageEnhance.Contrast(image).enhance(1 + sign / 25),
    "white balance, 2%": lambda image, sign: _with_levels(
        image, np.asarray(image) * (1 + sign / 50, 1, 1 - sign / 50)
    ),
    "hue, 5 degrees": lambda image, sign: _hue_turned(image, 5 * sign),
    "middle tones, 4 levels": lambda image, sign: _curved(image, 4 * sign, waves=0.5),
    "S-curve, 4 levels": lambda image, sign: _curved(image, 4 * sign, waves=1),
    "vignette, 6%": lambda image, sign: _vignetted(image, 0.06 * sign),
}


def _nearly_lossless(image: Image.Image) -> bytes:
    return encode(image, quality=98, subsampling=0)


def of_photo(path: Path, programs: Programs, seed: int) -> Iterator[Case]:
    """Half of the programs copy the photo, and each also saves one edited version of it."""
    rng = random.Random(f"{path.name}{seed}")
    original = path.read_bytes()
    image = decode(original)
    is_large = max(image.size) > 2000
    if is_large or rng.random() < 0.5:
        original = encode(image, quality=95)
        image = decode(original)
    for name in rng.sample(sorted(programs), len(programs) // 2):
        program = programs[name]
        if is_large and (program.scale == 1 or "djpeg" in name):
            continue
        scale = program.scale / 4 if is_large else program.scale
        copy = program(original, scale)
        yield Case(COPY, name, path.name, original, copy)
        if is_large or "jpegtran" in name:
            continue
        if scale == 1:
            yield Case("better original", name, path.name, copy, original)
        if rng.random() < 0.5:
            spotted = _dotted(image, rng, 5 / scale, red=rng.random() < 0.5)
            yield Case("dot removed, 5 pixels", name, path.name, encode(spotted, quality=95), copy)
        change = rng.choice(sorted(EDITS | FAINT_EDITS))
        if change in EDITS:
            edited = EDITS[change](image, rng, 1 / scale)
        else:
            edited = FAINT_EDITS[change](image, rng.choice((1, -1)))
        edited.info = image.info
        if change in EDITS or _shows(image, edited):
            yield Case(change, name, path.name, original, program(_nearly_lossless(edited)))
    if not is_large:
        for kind in (_better_pictures, _sources_of_enlargements, _changes_of_grain):
            for change, name, kept, arriving in kind(image, rng):
                yield Case(change, name, path.name, kept, arriving)


def of_sliders(path: Path, programs: Programs, seed: int) -> Iterator[Case]:
    """Each edit that is plain to see, saved by one program at full size and by two that shrink."""
    rng, image = random.Random(f"{path.name}{seed}"), decode(path.read_bytes())
    original = encode(image, quality=95)
    image = decode(original)
    whole, shrinking = (
        [name for name in sorted(programs) if (programs[name].scale < 1) is shrinks]
        for shrinks in (False, True)
    )
    for change, slider in SLIDERS.items():
        edited = slider(image, rng)
        edited.info = image.info
        if is_plain_to_see(image, edited):
            saved = _nearly_lossless(edited)
            for name in (rng.choice(whole), *rng.sample(shrinking, 2)):
                yield Case(change, name, path.name, original, programs[name](saved))


Made = Iterator[tuple[str, str, bytes, bytes]]  # the change, how, the kept file and the arriving
_FORMATS = ("JPEG", (75, 85, 92)), ("WEBP", (85,)), ("AVIF", (75,))


def _off_the_grid(image: Image.Image) -> Image.Image:
    """Off the blocks of the JPEG that the photo came in, as a camera's pixels are."""
    return image.crop((3, 3, image.width - 5, image.height - 5))


def _better_pictures(image: Image.Image, rng: random.Random) -> Made:
    """Each beside a file that looks as good by its size or its tables, and is not."""
    image = rng.choice((image, _off_the_grid(image)))
    for format, qualities in _FORMATS:
        better = encode(image, format, quality=(quality := rng.choice(qualities)), speed=10)
        source = decode(better)
        for finer in rng.sample((80, 88, 94, 97), 2):
            if format != "JPEG" or finer > quality:
                yield "source of a re-save", format, encode(source, quality=finer), better
        other = rng.choice(("WEBP", "WEBP", "AVIF"))
        resave = encode(source, other, quality=rng.choice((80, 90, 95)), speed=10)
        yield "source of a re-save", f"{format} as {other}", resave, better
        coarse = decode(encode(image, rng.choice(("JPEG", "WEBP")), quality=55))
        poorer = encode(coarse, quality=95), encode(image, quality=rng.choice((50, 65)))
        yield "finer encoding", format, rng.choice(poorer), better
    full = encode(image, quality=90, subsampling=0)
    yield "source of a re-save", "JPEG 4:4:4", encode(decode(full), quality=90), full
    for _ in range(2):
        first, second = rng.choice((70, 80, 85, 90)), rng.choice((88, 92, 95, 98))
        third = rng.choice((second - 8, second - 5, second - 2, second + 2))
        source = encode(decode(encode(image, quality=first)), quality=second)
        resave = encode(decode(source), quality=third)
        if third != first:  # which would give the first file back, and that is the best of all
            how = f"quality {first}, {second}, {third}"
            yield "source of a re-save, itself saved before", how, resave, source


def _sources_of_enlargements(image: Image.Image, rng: random.Random) -> Made:
    """Upscalers sharpen, and add grain to hide that they have no detail to add."""
    image = rng.choice((image, _off_the_grid(image)))
    for format, qualities in (*_FORMATS, ("JPEG", (90, 92, 95)), ("PNG", (0,))):
        source = encode(image, format, quality=rng.choice(qualities), speed=10, compress_level=1)
        factor, filter = rng.choice((1.3, 1.5, 2, 2)), rng.choice((Filter.LANCZOS, Filter.BICUBIC))
        large = decode(source).resize([round(n * factor) for n in image.size], filter)
        grain, sharpening = rng.choice((0, 2, 4, 6)), rng.choice((0, 0, 40))
        large = _noisy(large.filter(ImageFilter.UnsharpMask(1, sharpening, 0)), rng, grain)
        kept = encode(large, quality=rng.choice((85, 95)))
        how = f"{format}, {factor} times, grain {grain}, sharpened {sharpening}%"
        yield f"source of an enlargement{' with grain' * bool(grain)}", how, kept, source


def _changes_of_grain(image: Image.Image, rng: random.Random) -> Made:
    image = _off_the_grid(image)
    noisy = _noisy(image, rng)
    for quality in (88, 75):
        frames = encode(noisy, quality=88), encode(_noisy(image, rng), quality=quality)
        yield "next frame", "sensor noise", *frames
    noisy = _noisy(image, rng, rng.choice((3, 4, 6)))
    cleaned = _denoised(noisy, image, rng.choice((1, 1.5)))
    # Where nearly all is edges, next to nothing was smoothed.
    if np.mean(np.asarray(cleaned) != np.asarray(noisy)) > 0.05:
        for quality in (95, rng.choice((85, 90))):
            pair = encode(noisy, quality=96), encode(cleaned, quality=quality)
            yield "noise reduction", f"quality {quality}", *pair
    grainy = encode(_noisy(image, rng, 4), quality=rng.choice((85, 92)))
    yield "grain added", "JPEG", encode(image, quality=95), grainy
    yield "original of a grainy edit", "JPEG", _nearly_lossless(noisy), encode(image, quality=90)


def _page(rng: random.Random, size: int, colours: tuple[str, str]) -> tuple[Image.Image, ...]:
    """A bill, the same with one digit changed, and with the last digit of every line."""
    lines = [f"Item {rng.randrange(10**6)}   EUR {rng.random() * 99:.2f}" for _ in range(24)]
    row = rng.randrange(len(lines))
    digit = rng.choice([digit for digit in "0123456789" if digit != lines[row][-1]])
    pages = []
    column = [line[:-1] + str((int(line[-1]) + 5) % 10) for line in lines]
    for text in (lines, [*lines[:row], lines[row][:-1] + digit, *lines[row + 1 :]], column):
        pages.append(Image.new("RGB", (32 * size, 48 * size), colours[0]))
        draw, font = ImageDraw.Draw(pages[-1]), ImageFont.load_default(size)
        for n, line in enumerate(text):
            draw.text((3 * size, 2 * size + round(1.8 * size) * n), line, colours[1], font)
    return tuple(pages)


def of_pages(seed: int, programs: Programs) -> Iterator[Case]:
    rng = random.Random(seed)
    for name, program in programs.items():
        colours = rng.choice((("white", "#191919"), ("#202c33", "silver"), ("#f0e8d8", "#504840")))
        size = rng.choice((12, 18))
        original, changed, column = (encode(page, quality=96) for page in _page(rng, size, colours))
        source, copy = f"text of {size * program.scale:.0f} pixels", program(original)
        if size * program.scale >= 7:  # smaller text cannot be read, and rightly stays
            yield Case(COPY, name, source, original, copy)
        if program.scale == 1 and "jpegtran" not in name:
            yield Case("better original", name, source, copy, original)
        yield Case("one digit", name, source, original, program(changed))
        if size == 12:
            yield Case("a column of digits", name, source, original, program(column))
        elif program.scale < 1 and "djpeg" not in name:
            tiny = program(changed, rng.uniform(0.18, 0.4))
            yield Case("one digit, in tiny text", name, source, original, tiny)


def of_series(folder: Path, programs: Programs) -> Iterator[Case]:
    frames = [decode(path.read_bytes()) for path in sorted(folder.iterdir())[:4]]
    rng = random.Random(folder.name)
    for first, second in pairwise(frames):
        original = encode(first, quality=92)
        for name in rng.sample(sorted(programs), 4) if first != second else ():
            arriving = programs[name](_nearly_lossless(second))
            yield Case("next frame", name, folder.name, original, arriving)


def cases(data: Path, half: int, seed: int) -> Iterator[Case]:
    programs = (FOR_TUNING, HELD_OUT)[half]
    for pattern in ("photos/*", "web/photos/*", "camera/*"):
        for path in sorted(data.glob(pattern))[half::2]:
            yield from of_photo(path, programs, seed)
            if "camera" not in pattern:
                yield from of_sliders(path, programs, seed)
    for folder in sorted(data.glob("series/*"))[half::2]:
        yield from of_series(folder, programs)
    for number in range(half, 6, 2):
        yield from of_pages(16 * seed + number, programs)
