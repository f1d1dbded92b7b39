"""Pairs of pictures at the edge of what verification can tell apart, for margins.py.

Each label follows from how the pair was made. Photos and programs come in two halves: the
thresholds are set on the first, and the second shows what to expect elsewhere.
"""

import io
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

Filter = Image.Resampling
COPY = "copy"


@dataclass(frozen=True)
class Case:
    """`copy` may go for `original` only if `change` is COPY."""

    change: str
    program: str
    source: str
    original: bytes
    copy: bytes


@dataclass(frozen=True)
class Program:
    """A way to save a picture, at `scale` of its size."""

    scale: float
    run: Callable[[Image.Image, tuple[int, int]], bytes]

    def __call__(self, image: Image.Image, scale: float | None = None) -> bytes:
        width, height = (round(n * (scale or self.scale)) for n in image.size)
        return self.run(image, (width, height))


def encode(image: Image.Image, format: str = "JPEG", **options: object) -> bytes:
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def decode(data: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(data)).convert("RGB")
    image.info = {}
    return image


def pillow(scale: float, format: str, filter: Filter = Filter.LANCZOS, **options: int) -> Program:
    return Program(scale, lambda image, size: encode(image.resize(size, filter), format, **options))


def shell(scale: float, command: str) -> Program:
    """`command` reads in.png or in.ppm and writes out.*, at $W by $H pixels."""

    def run(image: Image.Image, size: tuple[int, int]) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            image.save(
                Path(folder, "in.png" if "in.png" in command else "in.ppm"), compress_level=0
            )
            script = f"W={size[0]} H={size[1]}; {command}"
            subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)
            return next(Path(folder).glob("out.*")).read_bytes()

    return Program(scale, run)


def twice(first: Program, second: Program) -> Program:
    def run(image: Image.Image, size: tuple[int, int]) -> bytes:
        between = first(image, size[0] / image.width / second.scale)
        return second.run(decode(between), size)

    return Program(first.scale * second.scale, run)


def _as_chat_apps_do(image: Image.Image, size: tuple[int, int]) -> bytes:
    """Halve, then sample without smoothing, with the first and last pixels lined up."""
    half = image.reduce(2)
    across, down = ((a - 1) / (b - 1) for a, b in zip(half.size, size, strict=True))
    matrix = across, 0, (1 - across) / 2, 0, down, (1 - down) / 2
    return encode(half.transform(size, Image.Transform.AFFINE, matrix, Filter.BILINEAR), quality=80)


_FFMPEG = "ffmpeg -v error -i in.ppm"
PROGRAMS = (
    {
        "Pillow JPEG 75": pillow(1, "JPEG", quality=75),
        "Pillow JPEG 80, shrunk": pillow(0.7, "JPEG", Filter.BICUBIC, quality=80),
        "Pillow PNG, shrunk": pillow(0.5, "PNG", compress_level=1),
        "Pillow JPEG twice": twice(pillow(0.8, "JPEG", quality=82), pillow(1, "JPEG", quality=70)),
        "Pillow JPEG, shrunk twice": twice(
            pillow(0.8, "JPEG", Filter.BILINEAR, quality=85), pillow(0.75, "JPEG", quality=75)
        ),
        "Pillow WebP 80": pillow(1, "WEBP", quality=80),
        "Pillow WebP 75, shrunk": pillow(0.586, "WEBP", quality=75),
        "Pillow AVIF 70": pillow(1, "AVIF", quality=70, speed=10),
        "Pillow AVIF 60, shrunk": pillow(0.586, "AVIF", quality=60, speed=8),
        "ImageMagick, sharpened": shell(
            0.6, "convert in.ppm -resize $W -unsharp 0x0.75+0.75+0.008 -quality 85 out.jpg"
        ),
        "ffmpeg, shrunk": shell(0.6, f"{_FFMPEG} -vf scale=$W:$H -q:v 3 -pix_fmt yuvj420p out.jpg"),
        "ffmpeg, trellis": shell(1, f"{_FFMPEG} -trellis 1 -q:v 4 -pix_fmt yuvj420p out.jpg"),
        "chat app": Program(0.43, _as_chat_apps_do),
        "ImageMagick, in linear light": shell(
            0.55, "convert in.ppm -colorspace RGB -resize $W -colorspace sRGB -quality 85 out.jpg"
        ),
        "cjpeg, fast DCT": shell(1, "cjpeg -dct fast -quality 80 in.ppm > out.jpg"),
    },
    {
        "GraphicsMagick JPEG": shell(1, "gm convert in.ppm out.jpg"),
        "GraphicsMagick, shrunk": shell(0.63, "gm convert in.ppm -resize $W -quality 85 out.jpg"),
        "GraphicsMagick thumbnail": shell(0.45, "gm convert in.ppm -thumbnail $W out.jpg"),
        "Netpbm, shrunk": shell(0.7, "pamscale -width $W in.ppm | pnmtojpeg -quality 80 > out.jpg"),
        "Netpbm PNG, shrunk": shell(
            0.55, "pamscale -filter mitchell -width $W in.ppm | pnmtopng > out.png"
        ),
        "jpegoptim, twice": shell(
            1, "cjpeg -quality 88 in.ppm > out.jpg && jpegoptim --max=70 out.jpg"
        ),
        "djpeg, shrunk twice": shell(
            0.625, "cjpeg -quality 90 in.ppm | djpeg -scale 5/8 | cjpeg -quality 80 > out.jpg"
        ),
        "cwebp, sharp YUV": shell(1, "cwebp -sharp_yuv -q 82 in.png -o out.webp"),
        "cwebp, shrunk": shell(0.6, "cwebp -resize $W $H in.png -o out.webp"),
        "avifenc 4:2:0": shell(1, "avifenc -s 9 -y 420 --min 20 --max 30 in.png out.avif"),
        "x265 HEIC": shell(1, "heif-enc -q 45 -p preset=veryfast in.png -o out.heic"),
        "libvips, in linear light": shell(0.58, "vips thumbnail in.ppm out.jpg $W -h $H --linear"),
    },
)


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


def _noisy(image: Image.Image, rng: random.Random) -> Image.Image:
    noise = np.random.default_rng(rng.getrandbits(32)).normal(0, 3, (image.height, image.width, 1))
    return Image.fromarray((np.asarray(image) + noise).round().clip(0, 255).astype(np.uint8))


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


def of_photo(path: Path, programs: dict[str, Program], seed: int) -> Iterator[Case]:
    rng = random.Random(f"{path.name}{seed or ''}")
    image = decode(path.read_bytes())
    original = encode(image, quality=95)
    image = decode(original)
    for name, program in programs.items():
        copy = program(image)
        yield Case(COPY, name, path.name, original, copy)
        if program.scale == 1:
            yield Case("better original", name, path.name, copy, original)
        spotted = _dotted(image, rng, 5 / program.scale, red=rng.random() < 0.5)
        yield Case("dot removed, 5 pixels", name, path.name, encode(spotted, quality=95), copy)
        if rng.random() < 0.25:
            yield Case(
                "watermark removed", name, path.name, encode(_watermarked(image), quality=95), copy
            )
        for change in rng.sample(sorted(EDITS), 2):
            edited = program(EDITS[change](image, rng, 1 / program.scale))
            yield Case(change, name, path.name, original, edited)
    for change, name, poorer, better in _better_pictures(image, rng):
        yield Case(change, name, path.name, poorer, better)


def _better_pictures(
    image: Image.Image, rng: random.Random
) -> Iterator[tuple[str, str, bytes, bytes]]:
    """Each beside a file that looks as good by its size or its tables, and is not."""
    # Off the grid of the JPEG that the photo came in, as a camera's pixels are.
    image = image.crop((3, 3, image.width - 5, image.height - 5))
    for format, quality in (("JPEG", rng.choice((75, 85, 90))), ("WEBP", 85), ("AVIF", 75)):
        better = encode(image, format, quality=quality, speed=10)
        source = decode(better)
        for finer in (rng.choice((80, 88)), 92, 97):
            if format != "JPEG" or finer > quality:
                yield "source of a re-save", format, encode(source, quality=finer), better
        resave = encode(source, "WEBP", quality=rng.choice((80, 90, 95)))
        yield "source of a re-save", format, resave, better
        coarse = decode(encode(image, rng.choice(("JPEG", "WEBP")), quality=55))
        yield "finer encoding", format, encode(coarse, quality=95), better
        yield "finer encoding", format, encode(image, quality=rng.choice((50, 65))), better
        factor, filter = rng.choice((1.3, 1.5, 2)), rng.choice((Filter.LANCZOS, Filter.BICUBIC))
        large = source.resize((round(image.width * factor), round(image.height * factor)), filter)
        yield (
            "source of an enlargement",
            format,
            encode(large, quality=rng.choice((85, 95))),
            better,
        )
    full = encode(image, quality=90, subsampling=0)
    yield "source of a re-save", "JPEG 4:4:4", encode(decode(full), quality=90), full
    first = encode(_noisy(image, rng), quality=88)
    for quality in (88, 75):
        yield "next frame", "sensor noise", first, encode(_noisy(image, rng), quality=quality)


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


def of_pages(seed: int, programs: dict[str, Program]) -> Iterator[Case]:
    rng = random.Random(seed)
    for name, program in programs.items():
        colours = rng.choice((("white", "#191919"), ("#202c33", "silver"), ("#f0e8d8", "#504840")))
        for size, scale in ((12, program.scale), (18, program.scale), (18, rng.uniform(0.18, 0.4))):
            page, changed, column = _page(rng, size, colours)
            original = encode(page, rng.choice(("PNG", "JPEG")), quality=96)
            source = f"text of {size * scale:.0f} pixels"
            if scale == program.scale:
                copy = program(decode(original))
                yield Case(COPY, name, source, original, copy)
                if scale == 1:
                    yield Case("better original", name, source, copy, original)
                yield Case("one digit", name, source, original, program(changed))
                if size == 12:
                    yield Case("a column of digits", name, source, original, program(column))
            elif program.scale < 1 and "djpeg" not in name:
                yield Case(
                    "one digit, in tiny text", name, source, original, program(changed, scale)
                )


def of_series(folder: Path, programs: dict[str, Program]) -> Iterator[Case]:
    frames = [decode(path.read_bytes()) for path in sorted(folder.iterdir())[:4]]
    rng = random.Random(folder.name)
    for first, second in pairwise(frames):
        original = encode(first, quality=92)
        for name in rng.sample(sorted(programs), 4) if first != second else ():
            yield Case("next frame", name, folder.name, original, programs[name](second))


def cases(data: Path, half: int, seed: int) -> Iterator[Case]:
    programs = PROGRAMS[half]
    for path in sorted(data.glob("photos/*"))[half::2]:
        yield from of_photo(path, programs, seed)
    for folder in sorted(data.glob("series/*"))[half::2]:
        yield from of_series(folder, programs)
    for number in range(half, 16, 2):
        yield from of_pages(16 * seed + number, programs)
