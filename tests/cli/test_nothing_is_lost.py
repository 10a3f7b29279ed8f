"""A run leaves alone what is not its own."""

import io
import itertools
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from support import system_faults, tool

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


@pytest.mark.parametrize("flags", [[], ["--keep-extension"], ["--shard", "0/1"], ["--resume"], ["--name-by", "id"]])
def test_a_picture_in_a_folder_that_has_had_a_run(flags):
    Path("images").mkdir()
    tool.run("masks", tool.write_coco("train.json", [], names=["first.jpg"]), "images", *flags)
    for name in ("a.png", "a.jpg.png", "2.png"):
        Image.new("RGB", (22, 22)).save(f"images/{name}")
    before = tool.contents("images")
    val = tool.write_coco("train.json", [], names=["first.jpg", "a.jpg"])
    assert "not on record" in tool.run("masks", val, "images", *flags, status=2).stderr
    assert tool.contents("images") == before


def test_a_picture_that_a_killed_run_had_not_reached():
    annotations = tool.write_coco("a.json", [], names=[f"{number}.png" for number in range(9)])
    tool.run("masks", annotations, "images", "-j", 1, status=-signal.SIGKILL, **system_faults.signal_at("rename", 3))
    assert not Path("images/8.png").exists()
    Image.new("L", (22, 22)).save("images/8.png")
    assert "8.png is not on record" in tool.run("masks", annotations, "images", "--resume", status=2).stderr
    os.unlink("images/8.png")
    tool.run("masks", annotations, "images", "--resume")


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_picture_that_has_taken_the_place_of_a_mask(mode):
    arguments = "masks", tool.SAMPLES / "annotations.json", "images", "--resume"
    tool.run(*arguments)
    want = tool.contents("images")
    Image.open(tool.SAMPLES / "pictures/square.png").convert(mode).save("images/square.png")
    assert "square.png is not on record" in tool.run(*arguments, status=2).stderr
    Image.open(io.BytesIO(want["square.png"])).save("images/square.png", optimize=True)
    tool.run(*arguments)
    assert tool.contents("images") == want


def test_masks_that_only_the_manifests_of_shards_record():
    arguments = "masks", tool.SAMPLES / "annotations.json", "images", "--resume", "--shard"
    for shard in ("0/2", "1/2"):
        tool.run(*arguments, shard)
    want = tool.contents("images")
    shutil.rmtree("images/.tensorprep")
    for shard in ("0/2", "1/2"):
        tool.run(*arguments, shard)
    assert tool.contents("images") == want


def test_a_refused_run_leaves_nothing_among_the_pictures():
    Path("images").mkdir()
    Image.new("RGB", (22, 22)).save("images/a.png")
    tool.run("masks", tool.write_coco("a.json", []), "images", status=2)
    assert os.listdir("images") == ["a.png"]


def test_a_numbered_picture_and_a_legend_that_no_run_wrote():
    Path("out/a").mkdir(parents=True)
    Path("out/classes.json").write_text('["cat", "dog"]')
    arguments = "masks", tool.write_coco("a.json", [TRIANGLE] * 2), "out", "--mode", "objects"
    assert "classes.json was not written by tensorprep" in tool.run(*arguments, status=2).stderr
    Path("out/classes.json").unlink()
    Path("out/a/2.png").write_bytes(b"theirs")
    assert "2.png is not on record" in tool.run(*arguments, status=1).stderr
    assert tool.contents("out/a") == {"2.png": b"theirs"}


@pytest.mark.parametrize("mode", ["semantic", "objects"])
def test_the_masks_of_a_killed_run_are_still_its_own_after_another_run(mode):
    shapes = [{"image_id": number, "segmentation": TRIANGLE} for number in range(1, 9)]
    train = "masks", tool.write_coco("train.json", shapes, names=[f"{name}.png" for name in "abcdefgh"]), "--mode", mode
    val = "masks", tool.write_coco("val.json", [], names=["z.png"]), "--mode", mode
    tool.run(*train, "-o", "out", "-j", 1, status=-signal.SIGKILL, **system_faults.signal_at("rename", 4))
    for folder in ("out", "fresh"):
        tool.run(*val, "-o", folder)
        tool.run(*train, "-o", folder, "--resume")
    assert tool.contents("out") == tool.contents("fresh")


def closing(streams):
    return {"preexec_fn": lambda: [os.close(stream) for stream in streams]}


@pytest.mark.parametrize("streams", [[0], [1], [2], [1, 2], [0, 1, 2]])
@pytest.mark.parametrize("output", ["out.bin", "out/"])
def test_closed_standard_streams_change_no_file(streams, output):
    arguments = "voxelize", tool.SAMPLES / "scan.pcd", output, "--max-voxels", 100, "--json"
    for folder in ("open", "closed"):
        Path(folder).mkdir()
    assert "warning" in tool.run(*arguments, cwd="open").stderr
    tool.run(*arguments, cwd="closed", status=3 if 1 in streams else 0, **closing(streams))
    assert tool.contents("closed") == tool.contents("open")


def test_a_closed_stream_that_is_needed_is_an_error():
    assert "standard output" in tool.run("letterbox", PARK, "-", status=3, **closing([1])).stderr
    assert "Bad file descriptor" in tool.run("letterbox", "--list", "-", "out/", status=1, **closing([0])).stderr


def write_twins():
    """Two versions of a data set, whose files agree in name, size and time."""
    for folder, level in [("v1", "a"), ("v2", "z")]:
        Path(folder).mkdir()
        for number in range(40):
            Path(f"{folder}/{number}.pgm").write_text(f"P5 1 1 255 {level}")
            os.utime(f"{folder}/{number}.pgm", (1, 1))


@pytest.mark.parametrize("kill_at", [2, 12, 30, None])
@pytest.mark.parametrize("same_time", [True, False])
def test_resume_never_keeps_the_output_of_another_version(kill_at, same_time):
    write_twins()
    for path in [] if same_time else Path("v2").iterdir():
        path.touch()

    def run_on(version, *flags, **options):
        os.rename(version, "in")
        tool.run("letterbox", "in", "out", "--size", 4, "-j", 1, *flags, **options)
        os.rename("in", version)

    run_on("v1")
    want = tool.contents("out")
    run_on("v2", **({"status": -signal.SIGKILL, **system_faults.signal_at("rename", kill_at)} if kill_at else {}))
    run_on("v1", "--resume")
    assert tool.contents("out") == want


def test_a_copy_of_the_inputs_that_keeps_their_times_is_not_redone():
    write_twins()
    tool.run("letterbox", "v1", "out", "--size", 4)
    os.rename("v1", "original")
    shutil.copytree("original", "v1")
    assert "40 done before" in tool.run("letterbox", "v1", "out", "--size", 4, "--resume").stderr


@pytest.mark.parametrize("output", ["out/s.npy", "out/"])
@pytest.mark.parametrize("call", ["rename", "unlink"])
def test_a_kill_never_leaves_the_files_of_two_runs(output, call):
    def run(voxels, **options):
        flags = "--max-voxels", voxels, "--format", "npy", "--overwrite"
        tool.run("voxelize", tool.SAMPLES / "scan.pcd", output, *flags, **options)
        return {name: content for name, content in tool.contents("out").items() if ".tensorprep-" not in name}

    newer = run(20)
    for count in itertools.count(1):
        older = run(10)
        try:
            left = run(20, status=-signal.SIGKILL, **system_faults.signal_at(call, count))
        except AssertionError:  # The run got to its end before that call.
            break
        assert left.items() <= older.items() or left.items() <= newer.items()
    assert count > 3


def test_a_stack_removes_an_array_that_only_the_older_run_had():
    for flags, files in [(["--pad-voxels", "--max-voxels", 9], 5), ([], 4)]:
        tool.run("voxelize", tool.SAMPLES / "scan.pcd", "out/s.npy", *flags)
        assert len(tool.contents("out")) == files
