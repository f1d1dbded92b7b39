"""Recipes for the ways in which real programs copy a photo, for hard_cases.py.

They come in two halves. Thresholds are set on the first, and the second is only for reporting.
Options are each program's defaults, or its usual advice. margins.py lists what they need.
"""

import io
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageCms, ImageOps

Filter = Image.Resampling
Size = tuple[int, int]


@dataclass(frozen=True)
class Program:
    """A way to save an upright picture file again, at `scale` of its size."""

    scale: float
    run: Callable[[bytes, Size], bytes]

    def __call__(self, data: bytes, scale: float | None = None) -> bytes:
        width, height = (round(n * (scale or self.scale)) for n in _size_of(data))
        return self.run(data, (width, height))


def _size_of(data: bytes) -> Size:
    return Image.open(io.BytesIO(data)).size


def encode(image: Image.Image, format: str = "JPEG", **options: object) -> bytes:
    """With the colour profile that the picture has."""
    image.save(file := io.BytesIO(), format, icc_profile=image.info.get("icc_profile"), **options)
    return file.getvalue()


def decode(data: bytes) -> Image.Image:
    """Upright RGB pixels, with their colour profile and no other tags."""
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")
    profile = image.info.get("icc_profile") or b""
    image.info = {"icc_profile": profile} if profile[16:20] == b"RGB " else {}
    return image


def pillow(scale: float, format: str, filter: Filter = Filter.LANCZOS, **options: int) -> Program:
    def run(data: bytes, size: Size) -> bytes:
        return encode(decode(data).resize(size, filter), format, **options)

    return Program(scale, run)


def shell(scale: float, command: str) -> Program:
    """`command` reads in.jpg or in.ppm, and writes out.* at $W by $H pixels."""

    def run(data: bytes, size: Size) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "in.jpg").write_bytes(data)
            if "in.ppm" in command:
                decode(data).save(Path(folder, "in.ppm"))
            script = f"W={size[0]} H={size[1]}; {command}"
            subprocess.run(script, shell=True, cwd=folder, check=True, capture_output=True)
            return next(Path(folder).glob("out.*")).read_bytes()

    return Program(scale, run)


def sharp(scale: float, steps: str, suffix: str) -> Program:
    script = f"require('sharp')('in.jpg').resize($W,$H,{{fit:'fill'}}){steps}"
    return shell(scale, f"node -e \"{script}.toFile('out.{suffix}')\"")


def php(scale: float, steps: str) -> Program:
    """`steps` find the picture in $a, and an empty one of the new size in $b."""
    start = '$a=imagecreatefromjpeg("in.jpg"); $b=imagecreatetruecolor($w=$argv[1],$h=$argv[2]);'
    return shell(scale, f"php -r '{start} {steps}' $W $H")


def twice(first: Program, second: Program) -> Program:
    def run(data: bytes, size: Size) -> bytes:
        return second.run(first(data, size[0] / _size_of(data)[0] / second.scale), size)

    return Program(first.scale * second.scale, run)


def _chat_app(data: bytes, size: Size) -> bytes:
    """Decode at a power of two, sample without smoothing, and drop the profile."""
    image = Image.open(io.BytesIO(data))
    image.draft("RGB", size)
    whole = 0, 0, *image.size
    image = image.convert("RGB").transform(size, Image.Transform.EXTENT, whole, Filter.BILINEAR)
    image.info = {}
    return encode(image, quality=80)


def _thumbnail(data: bytes, size: Size) -> bytes:
    image = Image.open(io.BytesIO(data))
    image.thumbnail(size)
    return encode(image)


def _for_the_web(data: bytes, size: Size) -> bytes:
    """Convert to sRGB, and leave the profile out."""
    image = decode(data).resize(size, Filter.LANCZOS)
    if profile := image.info.get("icc_profile"):
        srgb = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb) or image
    image.info = {}
    return encode(image, quality=82)


def _jpegli(data: bytes, size: Size) -> bytes:
    import pyjpegli

    return bytes(pyjpegli.encode(decode(data).resize(size).tobytes(), *size, quality=85))


_FFMPEG = "ffmpeg -v error -i in.jpg"
_CHAT_APP = Program(0.6, _chat_app)
_MOZJPEG = sharp(0.75, ".jpeg({mozjpeg:true})", "jpg")
_RESAMPLED = "imagecopyresampled($b,$a,0,0,0,0,$w,$h,imagesx($a),imagesy($a));"
_WORDPRESS = php(0.66, _RESAMPLED + 'imagejpeg($b,"out.jpg",82);')
_GRAPHICSMAGICK = shell(0.72, "gm convert in.jpg -resize $W -quality 85 out.jpg")
FOR_TUNING = {
    "Pillow JPEG 90": pillow(1, "JPEG", quality=90),
    "Pillow JPEG 75": pillow(1, "JPEG", quality=75),
    "Pillow JPEG 40": pillow(1, "JPEG", quality=40),
    "Pillow JPEG 80, shrunk": pillow(0.7, "JPEG", Filter.BICUBIC, quality=80),
    "Pillow thumbnail": Program(0.4, _thumbnail),
    "Pillow PNG, shrunk": pillow(0.5, "PNG", compress_level=1),
    "Pillow JPEG twice": twice(pillow(0.8, "JPEG", quality=82), pillow(1, "JPEG", quality=70)),
    "Pillow JPEG, shrunk twice": twice(
        pillow(0.8, "JPEG", Filter.BILINEAR, quality=85), pillow(0.75, "JPEG", quality=75)
    ),
    "Pillow WebP 80": pillow(1, "WEBP", quality=80),
    "Pillow WebP 75, shrunk": pillow(0.586, "WEBP", quality=75),
    "Pillow AVIF 70": pillow(1, "AVIF", quality=70, speed=10),
    "Pillow AVIF 60, shrunk": pillow(0.586, "AVIF", quality=60, speed=9),
    "Pillow, converted to sRGB": Program(1, _for_the_web),
    "ImageMagick, shrunk": shell(0.6, "convert in.jpg -resize $W out.jpg"),
    "ImageMagick, stripped": shell(1, "convert in.jpg -strip -interlace Plane -quality 85 out.jpg"),
    "ImageMagick, sharpened": shell(
        0.6, "convert in.jpg -resize $W -unsharp 0x0.75+0.75+0.008 -quality 85 out.jpg"
    ),
    "ImageMagick, in linear light": shell(
        0.55, "convert in.jpg -colorspace RGB -resize $W -colorspace sRGB -quality 85 out.jpg"
    ),
    "ImageMagick, sampled first": shell(
        0.35, "convert in.jpg -sample $((2 * W))x$((2 * H))! -resize 50% -quality 85 out.jpg"
    ),
    "GraphicsMagick thumbnail": shell(0.45, "gm convert in.jpg -thumbnail $W out.jpg"),
    "ffmpeg, shrunk": shell(0.6, f"{_FFMPEG} -vf scale=$W:$H -q:v 3 out.jpg"),
    "ffmpeg, trellis": shell(1, f"{_FFMPEG} -trellis 1 -q:v 4 -pix_fmt yuvj420p out.jpg"),
    "vipsthumbnail": shell(0.6, "vipsthumbnail in.jpg -s $W'x'$H -o out.jpg"),
    "chat app": _CHAT_APP,
    "chat app, forwarded": twice(_CHAT_APP, _MOZJPEG),
    "sharp, mozjpeg": sharp(1, ".keepMetadata().jpeg({mozjpeg:true})", "jpg"),
    "sharp WebP, shrunk": sharp(0.6, ".webp()", "webp"),
    "jpegli": Program(1, _jpegli),
    "cjpeg, fast DCT": shell(1, "cjpeg -dct fast -quality 80 in.ppm > out.jpg"),
    "cwebp": shell(1, "cwebp in.jpg -o out.webp"),
    "heif-enc": shell(1, "heif-enc -p preset=ultrafast in.jpg -o out.heic"),
    "avifenc": shell(1, "avifenc -s 10 in.jpg out.avif"),
    "jpegtran, turned": shell(1, "jpegtran -copy all -rotate 90 in.jpg > out.jpg"),
}
HELD_OUT = {
    "GraphicsMagick JPEG": shell(1, "gm convert in.jpg out.jpg"),
    "GraphicsMagick, shrunk": _GRAPHICSMAGICK,
    "GraphicsMagick, scaled": shell(0.48, "gm convert in.jpg -scale $W -strip out.jpg"),
    "ImageMagick thumbnail": shell(0.3, "convert in.jpg -thumbnail $W -quality 82 out.jpg"),
    "ImageMagick WebP": shell(1, "convert in.jpg -quality 80 out.webp"),
    "Netpbm, shrunk": shell(0.7, "pamscale -width $W in.ppm | pnmtojpeg -quality 80 > out.jpg"),
    "Netpbm PNG, shrunk": shell(
        0.55, "pamscale -filter mitchell -width $W in.ppm | pnmtopng > out.png"
    ),
    "jpegoptim": shell(1, "jpegoptim --max=70 --strip-all --stdout in.jpg > out.jpg"),
    "djpeg, shrunk twice": twice(
        pillow(0.9, "JPEG", quality=90),
        shell(0.625, "djpeg -scale 5/8 in.jpg | cjpeg -quality 80 > out.jpg"),
    ),
    "PHP JPEG": php(1, 'imagejpeg($a,"out.jpg");'),
    "PHP, resampled": _WORDPRESS,
    "PHP, scaled": php(0.62, 'imagejpeg(imagescale($a,$w,$h),"out.jpg",85);'),
    "PHP WebP, resampled": php(0.5, _RESAMPLED + 'imagewebp($b,"out.webp");'),
    "PHP, then GraphicsMagick": twice(_WORDPRESS, _GRAPHICSMAGICK),
    "GNOME thumbnail": shell(0.5, "gdk-pixbuf-thumbnailer -s $((W > H ? W : H)) in.jpg out.png"),
    "ffmpeg WebP, shrunk": shell(0.64, f"{_FFMPEG} -vf scale=$W:$H:flags=lanczos out.webp"),
    "ffmpeg JPEG": shell(1, f"{_FFMPEG} -q:v 5 out.jpg"),
    "cwebp, sharp YUV": shell(1, "cwebp -sharp_yuv -q 82 -metadata icc in.jpg -o out.webp"),
    "cwebp, shrunk": shell(0.6, "cwebp -resize $W $H in.jpg -o out.webp"),
    "avifenc 4:2:0": shell(1, "avifenc -s 9 -y 420 --min 20 --max 30 in.jpg out.avif"),
    "x265 HEIC": shell(1, "heif-enc -q 45 -p preset=veryfast in.jpg -o out.heic"),
    "sharp AVIF, shrunk": sharp(0.6, ".avif({effort:1})", "avif"),
    "libvips JPEG": shell(1, "vips copy in.jpg 'out.jpg[Q=80,strip]'"),
    "libvips, in linear light": shell(0.58, "vips thumbnail in.jpg out.jpg $W -h $H --linear"),
    "cjxl, lossy": shell(1, "cjxl --lossless_jpeg=0 -d 2 -e 3 in.jpg out.jxl"),
    "jpegtran, turned and trimmed": shell(1, "jpegtran -trim -rotate 270 in.jpg > out.jpg"),
}
