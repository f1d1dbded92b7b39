"""A process that delivers the message on its input. Its exit code says how that went."""

import html
import json
import re
import signal
import subprocess
import sys

FAILED, BAD_URL = 1, 3
_MOST_SECONDS = 60
_APPLESCRIPT = "on run a\ndisplay notification (item 2 of a) with title (item 1 of a)\nend run"


def _to_apprise(url: str, message: tuple[str, str, bool] | None) -> int:
    import apprise

    services = apprise.Apprise()
    if not services.add(url):
        return BAD_URL
    if not message:
        return 0
    title, body, is_trouble = message
    # A chat service would ring everyone for a file called "@everyone.jpg", even in plain text.
    body = re.sub(r"(?<=<)(?=[@!#])|(?<=@)(?=everyone|here|channel|all|room)", "\u200b", body)
    kind = apprise.NotifyType.WARNING if is_trouble else apprise.NotifyType.INFO
    sent = services.notify(body, title, kind, apprise.NotifyFormat.TEXT)
    return 0 if sent else FAILED


def _to_desktop(title: str, body: str) -> int:
    if sys.platform == "darwin":
        return subprocess.run(["/usr/bin/osascript", "-e", _APPLESCRIPT, title, body]).returncode
    from jeepney import DBusAddress, new_method_call  # type: ignore
    from jeepney.io.blocking import open_dbus_connection  # type: ignore
    from jeepney.wrappers import unwrap_msg  # type: ignore

    name = "org.freedesktop.Notifications"
    service = DBusAddress("/org/freedesktop/Notifications", name, name)
    with open_dbus_connection("SESSION") as bus:
        [abilities] = unwrap_msg(
            bus.send_and_get_reply(new_method_call(service, "GetCapabilities"))
        )
        if "body-markup" in abilities:
            body = html.escape(body, quote=False)
        fields: tuple[object, ...] = ("dedupd", 0, "image-x-generic", title, body, [], {}, -1)
        unwrap_msg(
            bus.send_and_get_reply(new_method_call(service, "Notify", "susssasa{sv}i", fields))
        )
    return 0


def main() -> int:
    signal.alarm(_MOST_SECONDS)  # whose default action ends a library that never returns
    url, message = json.load(sys.stdin)
    return _to_apprise(url, message) if url else _to_desktop(*message[:2])


if __name__ == "__main__":
    raise SystemExit(main())
