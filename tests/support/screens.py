"""One way to work the page in Chromium and in Firefox: by what is in sight, with a real mouse."""

import json
import re
from contextlib import suppress

from world import wait_until

# Only the topmost dialog can be reached while one is open.
_PRELUDE = """
const top = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
const all = (selector) => [...top.querySelectorAll(selector)]
  .filter((each) => each.checkVisibility({ visibilityProperty: true }));
const controls = () => all("a, button, input, select");
const nameOf = (each) => each.getAttribute("aria-label") ?? each.innerText.trim();
const control = (name) => controls().find((each) => nameOf(each) === name);
const boxOf = (each) => {
  const { x, y, width, height } = each.getBoundingClientRect();
  return [x, y, width, height].map(Math.round);
};
const middleOf = (each) => (([x, y, w, h]) => [x + (w >> 1), y + (h >> 1)])(boxOf(each));
const isFree = (each) => each.contains(document.elementFromPoint(...middleOf(each)));
"""
_REACH = """(() => {
  const found = control(given);
  if (!found || found.matches(":disabled")) return null;
  if (!isFree(found)) found.scrollIntoView({ block: "center", inline: "center" });
  return isFree(found) ? middleOf(found) : null;
})()"""
_NOTE_ERRORS = """void (window.errors ??= (addEventListener("error", (e) => errors.push(e.message)),
  addEventListener("unhandledrejection", (e) => errors.push(String(e.reason))), []))"""


class Screen:
    """What a person does and sees. Each browser has a subclass, with the few calls that differ."""

    def ask(self, expression, given=None):
        return self.run(f"const given = {json.dumps(given)}; {_PRELUDE} return {expression};")

    def wait(self, expression, given=None):
        found = []
        try:
            wait_until(lambda: found.append(self.ask(expression, given)) or found[-1])
        except AssertionError:
            raise AssertionError(f"never {expression} of {given!r} in: {self.text()}") from None
        return found[-1]

    def open(self, address):
        self.navigate(address)
        self._loaded()

    def reload(self):
        assert not self.errors()
        self.refresh()
        self._loaded()

    def _loaded(self):
        self.wait_for(".sections")  # which outlasts the sign-in form's reload
        self.ask(_NOTE_ERRORS)

    def errors(self):
        return self.ask("window.errors")

    def go(self, section):
        self.ask("void (location.hash = given)", section)

    def text(self, selector=""):
        said = self.ask("(given ? all(given) : [top]).map((each) => each.innerText)", selector)
        return " ".join(" ".join(said).split())

    def see(self, pattern, selector=""):
        try:
            wait_until(lambda: re.search(pattern, self.text(selector)))
        except AssertionError:
            raise AssertionError(f"{pattern!r} is not in {self.text(selector)!r}") from None

    def reach(self, name):
        return self.wait(_REACH, name)

    def click(self, name):
        """Gives where, for a second click on the same spot."""
        self.tap(*(spot := self.reach(name)))
        return spot

    def answer(self, name):
        self.wait("top.matches('.plan')")
        self.click(name)
        self.wait("!top.matches('.plan')")

    def can_click(self, name):
        return self.ask("Boolean(control(given)?.matches(':enabled'))", name)

    def places(self, selector):
        """Of the controls, also those that are hidden for now but keep their room."""
        return self.ask("[...top.querySelectorAll(given)].map(boxOf)", selector)


class ChromiumScreen(Screen):
    def __init__(self, page, size):
        self._page = page
        page.set_viewport_size(size)
        self.navigate, self.refresh = page.goto, page.reload
        self.tap, self.press = page.mouse.click, page.keyboard.press
        self.picture, self.wait_for = page.screenshot, page.wait_for_selector

    def run(self, script):
        return self._page.evaluate(f"() => {{ {script} }}")

    def choose_file(self, path):
        self._page.locator("input[type=file]").set_input_files(path)


class FirefoxScreen(Screen):
    def __init__(self, browser, size):
        self._browser = browser
        browser.set_window_rect(**size)
        self.navigate, self.refresh = browser.navigate, browser.refresh
        wait_until(lambda: self.run("return innerWidth") == size["width"])

    def run(self, script):
        return self._browser.execute_script(script, sandbox=None)

    def wait_for(self, selector):
        from marionette_driver.errors import JavascriptException, NoSuchElementException

        def is_there():
            with suppress(JavascriptException, NoSuchElementException):  # the page was unloaded
                return self._browser.find_elements("css selector", selector)

        wait_until(is_there)

    def tap(self, x, y):
        mouse = self._browser.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(x, y).click().perform()
        self._browser.actions.release()

    def press(self, key):
        code = {"ArrowLeft": "\ue012", "ArrowRight": "\ue014", "Delete": "\ue017"}.get(key, key)
        self._browser.actions.sequence("key", "keys").key_down(code).key_up(code).perform()

    def choose_file(self, path):
        self._browser.find_element("css selector", "input[type=file]").send_keys(str(path))

    def picture(self):
        return self._browser.screenshot(format="binary", full=False)
