"""Draw the README's screenshot: PYTHONPATH=tests/support python docs/screenshot.py FILE.png"""

import sys
import tempfile
from contextlib import contextmanager

from browser import chromium
from pictures import decode, encode
from scenes import landscape
from world import World

from dedupd.daemon.workers.pool import Pool
from dedupd.index.limits import Limits


@contextmanager
def sample_world():
    with tempfile.TemporaryDirectory() as folder, Pool(2, Limits(), 120) as pool:
        world = World(folder, pool)
        originals = [encode(landscape(seed, (1200, 900)), quality=95) for seed in range(6)]
        for number, data in enumerate(originals):
            world.put(f"2024/Alps/IMG_{4021 + number}.jpg", data)
        world.once()
        smaller = [encode(decode(data).resize((800, 600)), quality=80) for data in originals]
        for name, data in {
            "Downloads/IMG_4026 (1).jpg": originals[5],
            "Chats/IMG-WA0007.jpg": smaller[3],
            "Old phone/IMG_4025.jpg": originals[4],
            "Downloads/IMG_4023 (1).jpg": originals[2],
            "Downloads/ridge.webp": encode(decode(originals[1]), "WEBP", quality=80),
            "Chats/IMG-WA0003.jpg": smaller[0],
        }.items():
            world.put(name, data)
            world.once()
        yield world


def main(target):
    with sample_world() as world, world.review() as link, chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        page.goto(link)
        page.locator("nav a", has_text="Quarantine").click()
        page.mouse.move(0, 0)
        for picture in range(2 * len(world.events("quarantined"))):
            page.locator(".thumb img").nth(picture).evaluate("(image) => image.decode()")
        page.screenshot(path=target)


if __name__ == "__main__":
    main(sys.argv[1])
