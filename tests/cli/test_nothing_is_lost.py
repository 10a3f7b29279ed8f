"""A run leaves alone what is not its own."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from support import tool

PARK = tool.SAMPLES / "pictures/park.jpg"
TRIANGLE = [[0, 0, 9, 0, 0, 9]]


def test_annotations_named_like_the_legend():
    Path("in").mkdir()
    before = Path(tool.write_coco("in/classes.json", [TRIANGLE])).read_bytes()
    assert "would replace the input" in tool.run("masks", "in", "-o", "in", status=2).stderr
    assert Path("in/classes.json").read_bytes() == before


@pytest.mark.parametrize("name", ["a.png", "./a.png", "C:\\a.png"])
def test_images_named_like_their_masks(name):
    tool.write_coco("a.json", [TRIANGLE], names=[name])
    Path("images").mkdir()
    Image.new("RGB", (22, 22)).save("images/a.png")
    assert "may be the image itself" in tool.run("masks", "a.json", "images", status=2).stderr
    assert tool.png("images/a.png").shape == (22, 22, 3)
    tool.run("masks", "a.json", "images", "--overwrite")
    tool.run("masks", "a.json", "images")
    assert tool.png("images/a.png").shape == (22, 22)


def test_numbered_files_that_no_run_wrote():
    tool.write_coco("a.json", [TRIANGLE])
    Path("out/a").mkdir(parents=True)
    theirs = {f"{number}.png": b"theirs" for number in (1, 2, 3)}
    for name, content in theirs.items():
        Path("out/a", name).write_bytes(content)
    assert "3.png is not on record" in tool.run("masks", "a.json", "out", "--mode", "objects", status=1).stderr
    assert tool.contents("out/a") == theirs
    tool.run("masks", "a.json", "out", "--mode", "objects", "--overwrite")
    assert list(tool.contents("out/a")) == ["1.png"]


@pytest.mark.parametrize(("source", "size", "refusal"), [("other", 8, "came from in/a.jpg"), ("in", 9, "settings")])
def test_the_older_output_of_an_input_that_now_fails(source, size, refusal):
    for folder in ("in", "other"):
        Path(folder).mkdir()
        shutil.copy(PARK, f"{folder}/a.jpg")
    tool.run("letterbox", "in", "out", "--size", 8)
    Path("in/a.jpg").write_bytes(b"spoilt")
    for _ in range(2):
        tool.run("letterbox", "in", "out", "--size", 8, status=1)
    assert [(record["status"], record["outputs"]) for record in tool.records("out")] == [("failed", [])]
    assert refusal in tool.run("letterbox", source, "out", "--size", size, status=2).stderr
    shutil.copy(PARK, "in/a.jpg")
    tool.run("letterbox", "in", "out", "--size", 8, "--resume")
    assert [record["status"] for record in tool.records("out")] == ["ok"]


@pytest.mark.parametrize("first_run", [[[]], [["--shard", "0/2"], ["--shard", "1/2"]]])
def test_shards_record_such_a_failure_as_one_run_does(first_run):
    Path("in").mkdir()
    for name in "abc":
        shutil.copy(PARK, f"in/{name}.jpg")
    for flags in first_run:
        tool.run("letterbox", "in", "out", "--size", 8, *flags)
    Path("in/b.jpg").write_bytes(b"spoilt")
    for shard in ("0/2", "1/2"):
        tool.run("letterbox", "in", "out", "--size", 8, "--resume", "--shard", shard, status=None)
    tool.run("merge", "out", status=1)
    tool.run("letterbox", "in", "whole", "--size", 8, status=1)
    assert tool.manifest("out") == tool.manifest("whole")
    shutil.copy(PARK, "b.jpg")
    assert "came from in/b.jpg" in tool.run("letterbox", "b.jpg", "out", "--size", 8, status=2).stderr
    for flags in (["--overwrite"], []):
        tool.run("letterbox", "b.jpg", "out", "--size", 8, *flags)


def test_a_failure_between_two_runs_leaves_no_trace():
    tool.run("masks", tool.write_coco("a.json", [TRIANGLE] * 3), "out", "--mode", "objects")
    Path("out/a/1.png").unlink()
    tool.run("masks", tool.write_coco("a.json", ["bad"]), "out", "--mode", "objects", status=1)
    for folder in ("out", "fresh"):
        tool.run("masks", tool.write_coco("a.json", [TRIANGLE]), folder, "--mode", "objects")
    assert tool.contents("out") == tool.contents("fresh")


def test_shards_that_write_beside_their_inputs():
    for number in range(16):
        Image.new("L", (2, 2)).save(f"{number}.png")

    def run_shard(number):
        tool.run("letterbox", ".", ".", "--size", 8, "-j", 1, "--shard", f"{number % 16}/16", "--dry-run")
        tool.run("letterbox", ".", ".", "--size", 8, "-j", 1, "--shard", f"{number % 16}/16")

    for _ in range(1 if tool.IS_SANITIZED else 6):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(run_shard, range(16)))
    tool.run("merge", ".")
    assert len(tool.records(".")) == 16
