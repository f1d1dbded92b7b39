"""Generated scenes: frames as from a video, by file name, and landscapes."""

import numpy as np
from pictures import decode, encode, photo
from PIL import Image, ImageDraw


def _with_sensor_noise(image, seed):
    noise = np.random.default_rng(seed).normal(0, 3, (image.height, image.width, 3))
    return encode(
        Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8)), quality=90
    )


def still_scene():
    """Something small is in just one frame, which is not the sharpest."""
    scene, visited = photo(2), photo(2).resize((440, 330)).resize((480, 360))
    ImageDraw.Draw(visited).ellipse((300, 200, 324, 228), (20, 10, 10))
    frames = {f"{n:03}.jpg": _with_sensor_noise(scene, n) for n in range(12)}
    return frames | {"visitor.jpg": _with_sensor_noise(visited, 99)}


def pan():
    """Each frame is close to the next, and the first shares nothing with the last."""
    panorama = photo(3, (700, 240))
    frames = (panorama.crop((4 * n, 0, 4 * n + 320, 240)) for n in range(90))
    return {f"{n:03}.jpg": _with_sensor_noise(frame, n) for n, frame in enumerate(frames)}


def landscape(seed, size=(1600, 1200)):
    """Ridges under a low sun."""
    rng, (width, height) = np.random.default_rng(seed), size
    sky, glow, land = (
        ((40, 70, 140), (255, 190, 130), (30, 30, 60)),
        ((70, 140, 210), (225, 240, 245), (20, 70, 50)),
        ((90, 50, 120), (255, 150, 110), (50, 20, 45)),
    )[seed % 3]
    share = np.linspace(0, 1.6, height).clip(0, 1)[:, None, None].repeat(width, axis=1)
    image = Image.fromarray((share * glow + (1 - share) * sky).astype(np.uint8))
    draw = ImageDraw.Draw(image)
    draw.circle(rng.uniform((0.2, 0.2), (0.8, 0.35)) * size, width / 20, (255, 245, 215))
    for near in np.linspace(0.3, 1, 5):
        ridge = rng.normal(0, height / 130, 161).cumsum()
        tops = ridge - ridge.mean() + height * (0.3 + 0.55 * near)
        outline = [*zip(np.linspace(0, width, 161), tops, strict=True), size, (0, height)]
        draw.polygon(
            outline, tuple((near * np.array(land) + (1 - near) * np.array(glow)).astype(int))
        )
    return decode(_with_sensor_noise(image, seed))
