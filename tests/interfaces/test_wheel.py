"""The wheel holds all that it needs, and serves from any folder."""

import os
import subprocess
import sys
from pathlib import Path

import httpx

from serving import running

ROOT = Path(__file__).parents[2]


def test_the_wheel_serves_from_any_folder(tmp_path):
    pip, site = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "site"
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT], check=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run(
        [*pip, "install", "--no-deps", "--no-index", "--target", site, wheel], check=True
    )
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    code = "from kernelwalk import assets; print(assets.STATIC, assets.TEMPLATES, sep='\\n')"
    homes = subprocess.check_output([sys.executable, "-c", code], text=True, **elsewhere)
    assert [Path(home).parent for home in homes.splitlines()] == [site / "kernelwalk"] * 2
    paths = [
        "",
        "guide",
        "static/player.js",
        "static/regular.ttf",
        "api/v1/figure.pdf?input=3&kernel=2",
    ]
    with running(command=[site / "bin" / "kernelwalk"], **elsewhere) as (url, _):
        for path in paths:
            assert httpx.get(f"{url}/{path}", trust_env=False).status_code == 200, path
