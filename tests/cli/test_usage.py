import os
import pty
import re
import subprocess
import tomllib
from pathlib import Path

import pytest

from support import tool

STREET = tool.SAMPLES / "pictures/street.jpg"
SOURCES = {
    "letterbox": STREET,
    "normalize": STREET,
    "voxelize": tool.SAMPLES / "scan.pcd",
    "masks": tool.SAMPLES / "annotations.json",
}


def test_version_and_help():
    assert re.fullmatch(rb"tensorprep \d+\.\d+\.\d+ \((CUDA [\d.]+|CPU only)\)\n", tool.run("--version").stdout)
    for command in [*SOURCES, "merge"]:
        assert f"  tensorprep {command} ".encode() in tool.run("--help").stdout
        assert f"Examples:\n  tensorprep {command} ".encode() in tool.run(command, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "name a command"),
        ("resize a.jpg", "they are letterbox, normalize"),
        ("letterbox", "name an INPUT"),
        ("letterbox a.jpg --sise 3", "no flag --sise"),
        ("letterbox a.jpg --size", "--size"),
        ("letterbox a.jpg --size 0", "--size: '0'"),
        ("letterbox a.jpg --preset clip", "use tensorprep normalize"),
        ("letterbox a.jpg --preset affine --dtype u8", "no u8"),
        ("letterbox a.jpg --std 0", "std"),
        ("letterbox a.jpg --mean 1,2", "3 numbers"),
        ("letterbox a.jpg --pad-value 300", "0 to 255"),
        ("letterbox a.jpg out.txt", "end it with /"),
        ("letterbox a.jpg out.npy --format bin", "typed by its extension"),
        ("voxelize a.jpg out/ --format png", "not one of bin"),
        ("letterbox a.jpg b.jpg c.npy", "-o"),
        ("letterbox .", "name an OUTPUT"),
        ("letterbox a.jpg out.npy --resume", "need a folder"),
        ("letterbox a.jpg out/ --shard 2/2", "--shard"),
        ("letterbox a.jpg - --json", "standard output"),
        ("letterbox a.jpg --device tpu", "auto, cpu, cuda"),
        ("letterbox a.jpg --memory lots", "512M"),
        ("normalize a.jpg --channels gray", "one --mean"),
        ("normalize a.jpg --tensor-name ../x", "cannot name"),
        ("voxelize a.bin --voxel-size 0,1,1", "positive"),
        ("voxelize a.bin --range 0,0,0,0,1,1", "cells along x"),
        ("voxelize a.bin --features dynamic --pad-voxels", "pad"),
        ("masks a.json --mode binary --crowd ignore", "ignore"),
        ("masks a.json --mask-size 14", "--mode targets"),
        ("masks a.json --stride 32", "--letterbox"),
    ],
)
def test_wrong_usage_is_one_line_and_status_2(arguments, cause):
    [line] = tool.run(*arguments.split(), status=2).stderr.splitlines()
    assert cause in line
    assert list(Path().iterdir()) == []


def test_cuda_without_a_gpu_is_an_error_and_no_fallback():
    done = tool.run(
        "letterbox", STREET, "out.bin", "--device", "cuda", status=3, env={**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    )
    assert "no usable GPU" in done.stderr
    assert list(Path().iterdir()) == []


def test_one_small_file_loads_no_driver_opencv_or_pcl():
    loaded = tool.run("letterbox", STREET, "out.bin", env={**os.environ, "LD_DEBUG": "files"}).stderr
    assert "libjpeg" in loaded
    assert not re.search("libcuda|opencv|pcl", " ".join(re.findall(r"file=(\S+)", loaded)))


def test_flags_override_a_preset_wherever_they_stand():
    before = tool.run("letterbox", "--size", "320", "--preset", "yolox", "--print-config").stdout
    assert before == tool.run("letterbox", "--preset", "yolox", "--size", "320", "--print-config").stdout
    assert {"size": "320x320", "channels": "bgr"}.items() <= tomllib.loads(before.decode()).items()


@pytest.mark.parametrize(
    "command",
    [
        *(f"letterbox --preset {name}" for name in ("ultralytics-val", "yolox", "mmdet", "detr", "affine")),
        *(f"normalize --preset {name}" for name in ("imagenet", "torchvision", "clip", "vit", "mmdeploy")),
        "normalize --preset timm --size 288 --crop-pct 0.95 --channels gray --mean 0.4 --std 0.2",
        "voxelize --preset nuscenes-centerpoint --features pillar --intensity-scale 1/255 --origin 0.1,-2,1e-7",
        "voxelize --range auto --fields x,y,z",
        "masks --mode instance --preset mmdet --pad-value 9 --only-classes car,tree",
        "masks --mode targets --mask-size 14 --min-score 0.5",
    ],
)
def test_a_printed_config_gives_the_same_files(command):
    job, *flags = command.split()
    Path("c.toml").write_bytes(tool.run(job, *flags, "--print-config").stdout)
    tool.run(job, SOURCES[job], "flags/", *flags)
    tool.run(job, SOURCES[job], "config/", "--config", "c.toml")
    assert tool.contents("flags") == tool.contents("config")


def test_config_as_editors_save_it_and_the_command_line_wins():
    Path("c.toml").write_bytes(
        '\ufeff# mine\r\n\r\nsize = 320 # small\r\npreset = "yolox"\r\nmean = [\r\n 1,\r\n 2, 3.5,\r\n]\r\n'.encode()
    )
    got = tool.run("letterbox", "--size", "64", "--config", "c.toml", "--print-config").stdout
    assert (
        got == tool.run("letterbox", "--preset", "yolox", "--size", "64", "--mean", "1,2,3.5", "--print-config").stdout
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sise = 3", "'sise' is not a setting"),
        ("\nsize = ", "line 2"),
        ("size = 'big'", "size: 'big'"),
        ("[letterbox]\nsize = 3", "[table]"),
    ],
)
def test_a_bad_config_is_named(text, cause):
    Path("c.toml").write_text(text)
    message = tool.run("letterbox", STREET, "--config", "c.toml", status=2).stderr
    assert message.startswith("tensorprep: c.toml: ")
    assert cause in message


def test_users_text_stays_text_in_a_config():
    names = ['a "b"', "c,d", "e\\f", "ünï"]
    Path("c.toml").write_bytes(tool.run("masks", "--only-classes", 'a "b",c\\,d,e\\f,ünï', "--print-config").stdout)
    assert tomllib.loads(Path("c.toml").read_text())["only-classes"] == names
    assert tool.run("masks", "--config", "c.toml", "--print-config").stdout == Path("c.toml").read_bytes()


def test_summary_quiet_and_stats():
    assert re.fullmatch(
        r"tensorprep: 1 cloud written to scan.npz in [\d.]+ s, \d+ of \d+ points kept\n",
        tool.run("voxelize", SOURCES["voxelize"]).stderr,
    )
    assert tool.run("voxelize", SOURCES["voxelize"], "--preset", "waymo-pillars", "-q").stderr == ""
    assert "device cpu, 3 threads" in tool.run("letterbox", STREET, "--stats", "-j", "3", "--device", "cpu").stderr


def test_the_progress_bar_is_for_terminals():
    Path("list").write_text(f"{STREET}\n" * 300)
    arguments = ["letterbox", "--list", "list", "out.bin", "--size", "8", "-j", "1"]
    assert "\r" not in tool.run(*arguments).stderr
    screen, terminal = pty.openpty()
    subprocess.run([tool.PROGRAM, *arguments], stderr=terminal, check=True)
    assert re.search(rb"\r\[#* *\] \d+/300  \d+/s  \d+:\d\d:\d\d left", os.read(screen, 65536))


def test_a_printed_config_keeps_a_letterbox_without_a_canvas():
    Path("a.toml").write_bytes(tool.run("letterbox", "--short-side", "0", "--stride", "32", "--print-config").stdout)
    tool.run("letterbox", STREET, "a.npy", "--config", "a.toml")
    assert tool.records("a.npy")[0]["outputs"][0]["shape"] == [1, 3, 544, 960]


@pytest.mark.parametrize(("flag", "short_side"), [("--size", 426), ("--crop", 426), ("--short-side", 384)])
def test_a_configs_crop_share_holds_for_the_command_lines_crop(flag, short_side):
    Path("a.toml").write_text('preset = "timm"\ncrop-pct = 0.9')
    printed = tool.run("normalize", "--config", "a.toml", flag, "384", "--print-config").stdout
    assert tomllib.loads(printed.decode())["short-side"] == short_side


def test_a_size_sets_the_crop_of_a_config_with_a_crop_share():
    Path("a.toml").write_text("crop = 224\ncrop-pct = 0.9")
    printed = tomllib.loads(
        tool.run("normalize", "--config", "a.toml", "--size", "300", "--print-config").stdout.decode()
    )
    assert (printed["crop"], printed["short-side"]) == ("300x300", 333)


def test_a_printed_config_keeps_masks_without_a_canvas():
    printed = tool.run("masks", "--letterbox", "64", "--short-side", "0", "--stride", "32", "--print-config").stdout
    Path("a.toml").write_bytes(printed)
    tool.run("masks", SOURCES["masks"], "out/", "--config", "a.toml")
    assert tool.png("out/street.png").shape == (544, 960)
