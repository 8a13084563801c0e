# SPDX-License-Identifier: GPL-2.0
"""Opens a page in headless Chromium, and acts on it through page_driver.js."""

import json
import os
import re
from pathlib import Path
from urllib.parse import unquote

from harness import host

DRIVER = Path(__file__).with_name("page_driver.js").read_text()
CHROMIUM = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            "--window-size=1400,900", *([] if os.geteuid() else ["--no-sandbox"])]
HOSTILE = ["</script><script>document.title='run'</script>", "<!--<script>", "__proto__",
           "<img src=x onerror=document.title='run'>", "\"'\\${x}`&lt", "constructor"]


def visit(page, actions):
    """What the actions, a function's body, return once the page has loaded without an error."""
    text = page.read_text().replace("<header>", f"<script>{DRIVER}</script><header>", 1)
    page.write_text(f"{text}<script>onload = () => report((() => {{{actions}}})())</script>")
    dom = host.run(*CHROMIUM, f"--user-data-dir={page.parent}/browser", "--dump-dom",
                   page.as_uri(), timeout=120)
    found = re.search(r"%7B%22seen[^<]*", dom)
    assert found, dom[:2000]
    result = json.loads(unquote(found[0]))
    assert result["problems"] == []
    return result["seen"]
