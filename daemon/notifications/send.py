"""A process that delivers the message that it is sent. Its exit code says how that went."""

import faulthandler
import re

from dedupd.daemon.system.native import native
from dedupd.daemon.workers import link

FAILED, BAD_URL = 1, 3
_MOST_SECONDS = 60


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


def main() -> int:
    faulthandler.dump_traceback_later(_MOST_SECONDS, exit=True)  # for a library that never returns
    url, message = link.to_parent()[0].recv()
    if url:
        return _to_apprise(url, message)
    return 0 if native.notify(*message[:2]) else FAILED


if __name__ == "__main__":
    raise SystemExit(main())
