"""Find things on the review page as a person would, and set the scenes that it shows."""

import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from browser import NAS
from pictures import encode, jpeg, photo
from PIL import ExifTags, Image, ImageFilter
from playwright.sync_api import expect

TAG = "<img src=x onerror=alert(1)>.jpg"
DESKTOP, PHONE = {"width": 1100, "height": 700}, {"width": 320, "height": 640}
MOVE = "Move to the quarantine"


@contextmanager
def tab(context):
    """It fails the test on a script's error, a breach of the policy, or a request to elsewhere."""
    page, trouble = context.new_page(), []
    page.set_default_timeout(60_000)
    ours = re.compile(rf"https?://(127\.0\.0\.1|{NAS}):")
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda said: "Content Security" in said.text and trouble.append(said.text))
    page.on("request", lambda sent: ours.match(sent.url) or trouble.append(sent.url))
    page.on("response", lambda reply: reply.status >= 500 and trouble.append(reply.url))
    with page:
        yield page
    assert not trouble


def go(page, *links):
    for name in links:
        link = page.locator("nav a", has_text=name)
        if page.viewport_size == PHONE and page.locator(".rest a", has_text=name).count():
            button(page, "More").click()
        link.click()


def button(within, name):
    return within.get_by_role("button", name=name, exact=isinstance(name, str)).first


def dialog(page):
    return page.locator("dialog.plan")


def viewer(page):
    return page.locator("dialog.viewer")


def tick(within, name):
    return within.get_by_role("checkbox", name=f"Move {name} to the quarantine")


def choose(page, **fields):
    """In the fields behind "Filter and sort"."""
    if not page.get_by_label("Sort", exact=True).count():
        button(page, "Filter and sort").click()
    for label, option in fields.items():
        page.get_by_label(label, exact=True).select_option(label=option)


def names_listed(page):
    return page.locator("main .name")


def scan(world):
    """While the server in this process has the index open."""
    subprocess.run(world.command("run", "--once"), check=True, capture_output=True)


def answer(page, name):
    button(dialog(page), name).click()
    expect(dialog(page)).to_have_count(0)


def items(page):
    return page.locator("[data-item]")


def item(page, text):
    return items(page).filter(has_text=text)


def own(world, files):
    for name, data in files.items():
        world.put(name, data)
    world.once()


def hold(world, number):
    own(world, {"a.jpg": jpeg(0)})
    own(world, {f"inbox/{n:02}.jpg": jpeg(0) for n in range(number)})


def pairs(world, number):
    own(world, {f"{top}/{n}.jpg": jpeg(n) for top in ("Photos", "Backup") for n in range(number)})


def frame(shift, blur=0.0, second=0, size=(480, 360), light=1.0):
    """Of one scene, from a camera that moves."""
    image = photo(5, (600, 360)).crop((shift, 0, shift + 480, 360))
    image = image.point(lambda level: min(255, round(level * light)))
    exif = Image.Exif()
    taken = {ExifTags.Base.DateTimeOriginal: f"2024:07:19 12:00:{second:02}"}
    exif.get_ifd(ExifTags.IFD.Exif).update(taken)
    return encode(image.filter(ImageFilter.GaussianBlur(blur)).resize(size), quality=92, exif=exif)


def burst(number):
    """The first frame is the sharpest."""
    return {f"Photos/{n:02}.jpg": frame(n, 1.2 * (n > 1), n) for n in range(1, number + 1)}


def logged(world, event):
    """The files of such events, by their names in the library."""
    return sorted(
        Path(each["path"]).relative_to(world.root).as_posix() for each in world.events(event)
    )
