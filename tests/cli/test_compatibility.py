"""What release 1.0 promised. These lists, and the files that it stored, may grow but never change."""

import re
import shutil
from pathlib import Path

import pytest

from support import release_1_0, tool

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
    offered = re.findall(r"^  (?:-\w,)? {0,9}--([a-z-]+)", tool.run(command, "--help").stdout.decode(), re.MULTILINE)
    assert set(FLAGS[command].split()) - set(offered) == set()


def test_what_1_0_stored_still_opens_and_adds_up():
    shutil.copytree(release_1_0.STORED, ".", dirs_exist_ok=True)
    stored = tool.contents("folder")
    assert tool.run("digest", "--check", "values.sha256").stdout.count(b": OK") == 5
    tool.run("letterbox", "a.ppm", "folder/", "--config", "settings.toml", "--format", "bin", "--resume")
    assert tool.contents("folder") == stored
    assert Path("folder/.tensorprep/manifest.state").read_text().count("b.ppm") == 1
    for name in ("a.npy", "a.npz", "a.safetensors"):
        tool.run("compare", "folder/a.bin", name)


def test_every_preset_gives_the_digests_of_1_0():
    release_1_0.run_digested_commands()
    assert tool.run("digest", "presets").stdout == (release_1_0.STORED / "presets.sha256").read_bytes()


@pytest.fixture(params=release_1_0.JOBS)
def job(request):
    shutil.copytree(release_1_0.STORED, ".", dirs_exist_ok=True)
    release_1_0.set_input_times()
    return request.param


def finished_by_1_0(job):
    return tool.contents(release_1_0.STORED / job / "finished")


def known_to_1_0(folder):
    """Later releases may add keys to a record, as they have to each of a mask's instances."""
    files = tool.contents(folder)
    return files | {"manifest.jsonl": re.sub(rb',"box":\[[\d,]+\],"area":\d+', b"", files["manifest.jsonl"])}


def test_a_config_file_of_1_0_gives_its_folder(job):
    tool.run(*release_1_0.arguments(job, "fresh"))
    assert known_to_1_0(f"{job}/fresh") == finished_by_1_0(job)
    printed = tool.run(job, "--print-config", *release_1_0.JOBS[job][1].split()).stdout
    assert printed == Path(job, "settings.toml").read_bytes()


@pytest.mark.parametrize(("folder", "done"), [("finished", 6), ("killed", 1), ("sharded", 6)])
def test_a_folder_of_1_0_resumes(job, folder, done):
    assert f"{done} done before" in tool.run(*release_1_0.arguments(job, folder), "--resume").stderr
    assert known_to_1_0(f"{job}/{folder}") == finished_by_1_0(job)


def test_the_shards_of_1_0_resume_and_merge(job):
    assert "3 done before" in tool.run(*release_1_0.arguments(job, "sharded"), "--shard", "1/2", "--resume").stderr
    tool.run("merge", f"{job}/sharded", "--shards", 2)
    assert tool.contents(f"{job}/sharded") == finished_by_1_0(job)
    assert "6 done before" in tool.run(*release_1_0.arguments(job, "sharded"), "--resume").stderr


def test_the_checking_commands_read_the_folders_of_1_0(job):
    assert b"equal" in tool.run("compare", f"{job}/sharded", f"{job}/finished").stdout
    assert tool.run("inspect", "--json", f"{job}/finished").stdout.count(b"\n") == 6
    assert tool.run("preview", f"{job}/sharded", "sheet.png").stderr == ""
