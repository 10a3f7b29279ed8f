"""What a run passes over is named, and a run that is right says nothing."""

import os
import shutil
from pathlib import Path

import pytest

from support import tool

PARK = tool.SAMPLES / "pictures/park.jpg"
GOOD = {"letterbox": PARK, "voxelize": tool.SAMPLES / "scan.pcd", "masks": tool.SAMPLES / "annotations.json"}


def folder_with(job):
    Path("in").mkdir()
    shutil.copy(GOOD[job], "in")


@pytest.mark.parametrize(
    ("job", "names"),
    [
        ("letterbox", ["b.avif", "c.HEIC", "d.jxl", "e.mp4", "f.png.gz"]),
        ("voxelize", ["b.e57", "c.BAG", "d.mcap", "e.pcd.gz"]),
        ("masks", ["b.json.gz", "c.zip"]),
    ],
)
def test_files_of_formats_that_are_not_read_get_a_hint(job, names):
    folder_with(job)
    for name in [*names, "labels.txt", "README", ".hidden.heic"]:
        Path("in", name).touch()
    hint, _ = tool.run(job, "in", "out", "--strict").stderr.splitlines()
    assert hint.startswith(f"tensorprep: hint: passed over {len(names)} files")
    assert hint.endswith(", ".join(f"in/{name}" for name in names))
    assert tool.run(job, "in", "out", "--quiet").stderr == ""


def test_pictures_without_a_usable_extension_get_a_hint():
    folder_with("letterbox")
    names = ["a", "b.jpg.1", "c.jpg?w=300", "d.jpg_large"]
    for name in names:
        shutil.copy(PARK, f"in/{name}")
    for name in ("README", "park.jpg.txt", "log.1"):
        Path("in", name).write_text("BMW, version 2\n")
    os.mkfifo("in/pipe")
    hint, _ = tool.run("letterbox", "in", "out", "--strict", timeout=20).stderr.splitlines()
    assert hint.startswith("tensorprep: hint: passed over 4 files")
    assert hint.endswith(", ".join(f"in/{name}" for name in names))


@pytest.mark.parametrize("job", GOOD)
def test_a_broken_link_in_a_folder_gets_a_warning(job):
    folder_with(job)
    Path("in/train").symlink_to("unmounted/train")
    assert "in/train is a link that cannot be followed" in tool.run(job, "in", "out", "--strict", status=1).stderr
    assert not Path("out").exists()
    assert "warning: in/train is a link" in tool.run(job, "in", "out").stderr


@pytest.mark.parametrize("job", GOOD)
def test_a_pipe_in_a_folder_is_skipped_with_a_warning(job):
    folder_with(job)
    os.mkfifo(f"in/x{GOOD[job].suffix}")
    assert "is a pipe" in tool.run(job, "in", "out", timeout=20).stderr
    os.mkfifo("out/y.npy")
    assert "y.npy is a pipe" in tool.run("digest", "out").stderr


@pytest.mark.parametrize(
    ("job", "output", "flags"),
    [
        ("masks", "out/", "--filter cv-nearest --letterbox 512"),
        ("masks", "out/", "--overlap last --mode binary"),
        ("masks", "out/", "--root ."),
        ("masks", "out/", "--annotations in/annotations.json"),
        ("normalize", "a.npy", "--filter cv-area"),
        ("normalize", "a.npy", "--mean 0.1 --dtype u8"),
        ("normalize", "a.npy", "--crop-rounding down"),
        ("letterbox", "a.npy", "--pillow 13"),
        ("letterbox", "out/", "--pad-to-largest"),
        ("letterbox", "out/", "--skip-failed"),
        ("letterbox", "a.npy", "--keep-extension"),
        ("voxelize", "a.npz", "--max-voxels 9 --features dynamic"),
    ],
)
def test_a_flag_without_an_effect_gets_a_hint(job, output, flags):
    folder_with("masks")
    flag, *rest = flags.split()
    arguments = job, GOOD.get(job, PARK), output, "--strict"
    assert f"hint: {flag} has no effect" in tool.run(*arguments, flag, *rest).stderr


@pytest.mark.parametrize("preset", ["ultralytics", "detr"])
def test_a_printed_config_gets_no_hint(preset):
    Path("a.toml").write_bytes(tool.run("masks", "--preset", preset, "--print-config").stdout)
    assert "hint" not in tool.run("masks", GOOD["masks"], "--config", "a.toml").stderr


def remarks(*arguments):
    return tool.run(*arguments, "-o", "out/", "--overwrite", "--keep-extension").stderr.splitlines()[:-1]


def test_the_sample_data_gets_no_warning_or_hint():
    for job, source in [("letterbox", "pictures"), ("normalize", "pictures"), ("voxelize", ".")]:
        assert remarks(job, tool.SAMPLES / source) == []
    for labels in (["annotations.json"], ["labelme"], ["yolo/labels", "--from", "yolo"]):
        assert remarks("masks", tool.SAMPLES / labels[0], *labels[1:], "--images", tool.SAMPLES / "pictures") == []


def test_real_pictures_get_no_warning(data):
    pictures = sorted(data.glob("images/*/*"))
    assert remarks("letterbox", *pictures, "--size", 8) == []
    assert all("16-bit grey" in line for line in remarks("normalize", *pictures, "--size", 8))


def test_real_annotations_get_no_warning(data):
    said = {path.name: remarks("masks", path, "--letterbox", 8) for path in data.glob("coco/*.json")}
    assert "hint: category 0, '_background_'" in said.pop("labelme2coco_voc.json")[0]
    assert {name: lines for name, lines in said.items() if lines} == {}


def test_real_targets_get_no_warning(data):
    for path in data.glob("coco/*.json"):
        said = tool.run("masks", path, "out.npz", "--mode", "targets", "--strict").stderr
        # Ten of the LVIS file's boxes, in three images, lie beside their polygons.
        assert said.count("a box misses its object") == (3 if path.name.startswith("lvis") else 0)


@pytest.mark.parametrize(
    "arguments",
    [
        "kitti_000000.bin --preset kitti-pillars",
        "kitti_000000_fov.bin",
        "semantickitti_50.bin --preset kitti-second",
        "nuscenes_10sweeps_f16.bin --preset nuscenes-centerpoint --point-dtype f16 --dtype f16",
        "nuscenes_lidar_top.pcd.bin --preset nuscenes-pillars --fields x,y,z,intensity,ring",
        "waymo_6_columns.bin --preset waymo-pillars --point-values 6",
        "vlp16_autoware_u8_intensity.pcd --range auto --fields x,y,z,intensity,channel,time_stamp",
        "f64_utm_u16_intensity.pcd --range auto --origin 494000,4877000,0 --voxel-size 1,1,1",
    ],
)
def test_real_scans_get_no_warning_or_hint(arguments, data):
    name, *flags = arguments.split()
    assert remarks("voxelize", data / "clouds" / name, *flags) == []


def test_the_coordinates_of_every_real_cloud_with_a_header_get_no_warning(data):
    clouds = [*data.glob("clouds/*.pcd"), *(data.glob("clouds/*.ply") if tool.has_module("pcl") else [])]
    [line] = remarks("voxelize", *clouds, "--fields", "x,y,z", "--range", "auto", "--voxel-size", "16,16,16")
    assert line.endswith("zero_points.pcd: it has no points")
