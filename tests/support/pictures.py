"""Generated pictures, so that the tests need no files."""

import io
import zlib
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def photo(seed: int, size: tuple[int, int] = (480, 360)) -> Image.Image:
    """A photo-like picture: soft light, large shapes, texture and mild grain."""
    rng = np.random.default_rng(seed)
    width, height = size
    light = rng.integers(40, 216, (5, 6, 1)) + rng.integers(-30, 31, (5, 6, 3))
    image = Image.fromarray(light.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image, "RGBA")
    for n in range(14):
        x, y = rng.random(2) * size
        across, down = rng.uniform(0.04, 0.2, 2) * size
        fill = rng.integers(50, 206) + rng.integers(-40, 41, 3)
        shape = draw.ellipse if n % 2 else draw.rectangle
        shape((x - across, y - down, x + across, y + down), fill=(*fill.tolist(), 200))
    pixels = np.asarray(image.filter(ImageFilter.BoxBlur(0.6)), np.float32)
    for cell, strength in ((12, 7), (4, 7), (1, 2.5)):
        noise = rng.standard_normal((height // cell + 1, width // cell + 1), np.float32)
        texture = Image.fromarray(noise).resize(size, Image.Resampling.BICUBIC)
        pixels += strength * np.asarray(texture)[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def encode(image: Image.Image, format: str = "JPEG", **options: object) -> bytes:
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def chunk(name: bytes, body: bytes) -> bytes:
    """Of a PNG."""
    return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)


def with_raw_profile(png: bytes, kind: str, block: bytes) -> bytes:
    """As ImageMagick writes a block that it has no chunk for."""
    text = f"\n{kind}\n{len(block):8}\n{block.hex()}\n".encode()
    key = f"Raw profile type {kind}\0\0".encode()
    return png[:33] + chunk(b"zTXt", key + zlib.compress(text)) + png[33:]


def decode(data: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(data))
    image.load()
    return image


@cache
def jpeg(seed: int, quality: int = 92) -> bytes:
    return encode(photo(seed), quality=quality)


def put(path: Path, data: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def fill(folder, seeds):
    for seed in seeds:
        put(folder / f"IMG_{seed}.jpg", jpeg(seed))
    return folder
