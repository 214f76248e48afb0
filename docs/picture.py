"""Takes the README's picture from the demo's page: `make picture`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright


def take_picture(target: Path) -> None:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        demo = [sys.executable, "-m", "retro_pipeline", "demo", "--json", "--project", folder]
        printed = subprocess.check_output(demo, env=os.environ | {"RETRO_HOME": folder, "TZ": "UTC"})
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1100, "height": 3000}, device_scale_factor=1.5)
        page.goto(Path(json.loads(printed)["page"]).as_uri())
        top, bottom = (page.locator(name).bounding_box() for name in ("#bar", "#mistakes"))
        height = bottom["y"] + bottom["height"] - top["y"] + 16
        page.screenshot(path=target, clip={"x": 0, "y": top["y"], "width": 1100, "height": height})


if __name__ == "__main__":
    take_picture(Path(__file__).with_name("report.png"))
