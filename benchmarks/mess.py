"""Make a family's mess from real files: a library, two old drives and a Takeout in two archives.

usage: mess.py MEDIA OUT [SEED]

MEDIA is a folder of photos, videos and RAW files that are all of different scenes. The mess has
exact copies, tagged copies, chat copies, cloud copies, edits, remuxed and re-encoded videos, and
damaged files. OUT/truth.json says what is what, for score_mess.py. It needs exiftool and ffmpeg.
"""

import hashlib
import io
import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from PIL import Image, ImageEnhance, ImageOps

from dedupd.index.formats import RAW_SUFFIXES, VIDEO_SUFFIXES

PHOTOS = "Takeout/Google Photos"
EVENTS = ("2009/Lake", "2012/Wedding", "2014/Italy", "2017/Garden")
TAGGABLE = (".jpg", ".mp4", ".mov", ".dng")


@dataclass
class Scene:
    """One picture or video, in all its versions."""

    size: int  # of its best version
    best: list[str] = field(default_factory=list)  # the digests of files of full quality
    poorer: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)  # words that no other scene has
    albums: list[str] = field(default_factory=list)


def converted(data, suffix, command):
    """`command` gives a program's arguments from the paths of its input and its output."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in" + suffix), Path(folder, "out" + suffix)
        source.write_bytes(data)
        subprocess.run(command(source, target), check=True)
        return target.read_bytes()


def tagged(data, suffix, tag):
    return converted(data, suffix, lambda a, b: ["exiftool", "-q", "-q", "-m", tag, "-o", b, a])


def by_ffmpeg(data, *options):
    return converted(data, ".mp4", lambda a, b: ["ffmpeg", "-v", "error", "-i", a, *options, b])


def saved(image, quality, **options):
    image.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=quality, **options)
    return file.getvalue()


def chat_copy(data):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    side = min(1600, max(image.size) * 3 // 4)
    return saved(ImageOps.contain(image, (side, side), Image.Resampling.LANCZOS), 78)


def cloud_copy(data):
    """As a cloud's "storage saver" makes it: compressed harder, with its tags."""
    image = Image.open(io.BytesIO(data))
    return saved(
        image, 70, exif=image.info.get("exif", b""), icc_profile=image.info.get("icc_profile")
    )


def edit_of(data, rng):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")
    cropped = image.crop((image.width // 6, 0, image.width, image.height * 5 // 6))
    return saved(rng.choice([cropped, ImageEnhance.Contrast(image).enhance(1.4)]), 92)


def harmed(data, rng):
    at = len(data) * 2 // 3 // 4096 * 4096
    return rng.choice([data[:at], data[:at] + bytes(4096) + data[at + 4096 :]])


def note(caption):
    command = ["exiftool", "-o", "-.xmp", f"-XMP-dc:Subject={caption}"]
    return subprocess.run(command, check=True, capture_output=True).stdout


class Mess:
    def __init__(self, seed):
        self.rng, self.files, self.scenes = random.Random(seed), {}, []

    def chance(self, share):
        return self.rng.random() < share

    def put(self, path, data, versions=None):
        self.files[path] = data
        if versions is not None:
            versions.append(hashlib.sha256(data).hexdigest())

    def fact(self, scene):
        scene.facts.append(f"fact-{self.rng.getrandbits(40):010x}")
        return scene.facts[-1]

    def add(self, number, data, suffix):
        scene, event = Scene(len(data)), EVENTS[number % len(EVENTS)]
        self.scenes.append(scene)
        name, is_photo = f"IMG_{1000 + number}{suffix}", suffix == ".jpg"
        self._on_the_laptop(scene, f"laptop/Users/Pictures/{event}/{name}", data, suffix)
        if self.chance(0.75):
            self._in_the_library(scene, f"library/{event}/{name}", data, suffix)
        if self.chance(0.5):
            self.put(f"usb/Backup 2018/{event}/{name}", data, scene.best)
        if is_photo and self.chance(0.3):
            self.put(f"usb/WhatsApp/IMG-20190101-WA{number:04}.jpg", chat_copy(data), scene.poorer)
        if suffix in VIDEO_SUFFIXES and self.chance(0.5):
            smaller = "-vf", "scale=-2:240", "-preset", "veryfast", "-map_metadata", "-1"
            path = f"usb/WhatsApp/VID-20190101-WA{number:04}.mp4"
            self.put(path, by_ffmpeg(data, *smaller), scene.poorer)
        if is_photo and self.chance(0.15):
            self.scenes.append(edited := Scene(len(edit := edit_of(data, self.rng))))
            self.put(f"laptop/Users/Desktop/Edits/DSC{number:05}.jpg", edit, edited.best)
        if suffix not in RAW_SUFFIXES and self.chance(0.6):
            self._in_the_takeout(scene, name, data, is_photo)

    def _on_the_laptop(self, scene, path, data, suffix):
        if suffix in TAGGABLE and self.chance(0.25):
            data = tagged(data, suffix, f"-XMP-dc:Subject+={self.fact(scene)}")
        self.put(path, data, scene.best)
        folder, name = os.path.split(path)
        if self.chance(0.15):
            self.put(path + ".xmp", note(self.fact(scene)))
        elif suffix == ".jpg" and self.chance(0.15):
            section = f"[{name}]\r\nkeywords={self.fact(scene)}\r\n".encode()
            self.put(ini := f"{folder}/.picasa.ini", self.files.get(ini, b"") + section)

    def _in_the_library(self, scene, path, data, suffix):
        if suffix == ".jpg" and self.chance(0.15):
            self.put(path, chat_copy(data), scene.poorer)
        elif self.chance(0.12) and len(data) > 20_000:
            self.put(path, harmed(data, self.rng), scene.damaged)
        elif suffix in TAGGABLE and self.chance(0.25):
            self.put(path, tagged(data, suffix, f"-XMP-dc:Subject+={self.fact(scene)}"), scene.best)
        else:
            self.put(path, data, scene.best)

    def _in_the_takeout(self, scene, name, data, is_photo):
        is_compressed = is_photo and self.chance(0.4) and len(copy := cloud_copy(data)) < len(data)
        said = {"title": name, "description": self.fact(scene) if self.chance(0.5) else ""}
        folders = ["Photos from 2014"]
        if self.chance(0.3):
            folders.append(album := self.rng.choice(["Best of Italy", "For Grandma"]))
            scene.albums.append(f"Albums/{album}")
            self.put(f"{PHOTOS}/{album}/metadata.json", json.dumps({"title": album}).encode())
        for path in (f"{PHOTOS}/{folder}/{name}" for folder in folders):
            self.put(path, *((copy, scene.poorer) if is_compressed else (data, scene.best)))
            self.put(f"{path}.supplemental-metadata.json", json.dumps(said).encode())

    def write(self, out):
        out.mkdir(parents=True)
        with (
            zipfile.ZipFile(out / "takeout-001.zip", "w", zipfile.ZIP_DEFLATED) as first,
            tarfile.open(out / "takeout-002.tgz", "w:gz", compresslevel=1) as second,
        ):
            for name, data in self.files.items():
                if not name.startswith(PHOTOS):
                    (out / name).parent.mkdir(parents=True, exist_ok=True)
                    (out / name).write_bytes(data)
                elif self.chance(0.5):
                    first.writestr(name, data)
                else:
                    (member := tarfile.TarInfo(name)).size = len(data)
                    second.addfile(member, io.BytesIO(data))
        digests = {
            each for scene in self.scenes for each in (*scene.best, *scene.poorer, *scene.damaged)
        }
        media = [
            data for data in self.files.values() if hashlib.sha256(data).hexdigest() in digests
        ]
        truth = {"bytes": sum(map(len, media)), "scenes": list(map(asdict, self.scenes))}
        (out / "truth.json").write_text(json.dumps(truth))


def main(media, out, seed=1):
    mess, suffixes = Mess(int(seed)), {".jpg", *VIDEO_SUFFIXES, *RAW_SUFFIXES}
    paths = sorted(path for path in Path(media).rglob("*") if path.suffix.lower() in suffixes)
    mess.rng.shuffle(paths)
    for number, path in enumerate(paths):
        mess.add(number, path.read_bytes(), path.suffix.lower())
    mess.write(Path(out))
    print(f"{len(mess.files)} files of {len(mess.scenes)} scenes")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
