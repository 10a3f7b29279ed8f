"""What release 1.0 promised. These lists, and the files that it stored, may grow but never change."""

import re
import shutil
from pathlib import Path

import pytest

from support import tool

RUN = """output list null root format keep-extension skip-failed overwrite no-manifest json device jobs memory config
    print-config resume shard fail-fast strict dry-run quiet stats preset"""
RESIZE = "short-side max-side resize-rounding filter"
IMAGE = f"""{RUN} {RESIZE} from-hf size divisor multiplier mean std reciprocal-std channels layout dtype loader pillow
    exif input-channels tensor-name jpeg max-pixels"""
CLOUD = "preset range voxel-size fields fill-missing-fields point-values point-dtype origin intensity-scale"
FLAGS = {
    "letterbox": f"{IMAGE} align stride no-upscale pad-value pad-after-normalize pad-to-largest",
    "normalize": f"{IMAGE} crop crop-pct crop-rounding",
    "voxelize": f"{RUN} {CLOUD} max-points-per-voxel max-voxels features pad-voxels dtype",
    "masks": f"""{RUN} {RESIZE} mode overlap classes palette crowd only-classes annotations min-score letterbox
        pad-value align stride no-upscale mask-size target-rule boxes max-pixels""",
    "merge": "shards quiet",
    "inspect": f"{CLOUD} json dtype shape",
    "preview": "index array preset divisor multiplier mean std channels layout dtype shape",
    "compare": "atol rtol ulp unordered array json diff quiet dtype shape",
    "digest": "check quiet dtype shape",
    "match": "index array dtype shape",
}


@pytest.mark.parametrize("command", FLAGS)
def test_every_released_flag_exists(command):
    offered = re.findall(r"^  (?:-\w,)?--([a-z-]+)", tool.run(command, "--help").stdout.decode(), re.MULTILINE)
    assert set(FLAGS[command].split()) - set(offered) == set()


def test_what_1_0_stored_still_opens_and_adds_up():
    shutil.copytree(tool.ROOT / "tests/cli/stored_by_1_0", ".", dirs_exist_ok=True)
    stored = tool.contents("folder")
    assert tool.run("digest", "--check", "values.sha256").stdout.count(b": OK") == 5
    tool.run("letterbox", "a.ppm", "folder/", "--config", "settings.toml", "--format", "bin", "--resume")
    assert tool.contents("folder") == stored
    assert Path("folder/.tensorprep/manifest.state").read_text().count("b.ppm") == 1
    for name in ("a.npy", "a.npz", "a.safetensors"):
        tool.run("compare", "folder/a.bin", name)
