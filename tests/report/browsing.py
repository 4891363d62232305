"""The browser that the pages are tried in."""

import shutil

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


def offline_browser(playwright):
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
