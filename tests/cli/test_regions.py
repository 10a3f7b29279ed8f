"""--tile, --boxes and PNG output. tests/conformance has SAHI itself, and each kind of filter."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import references, system_faults, tool
from support.containers import PIXELS, encoded, noise, write_tar

STREET = tool.SAMPLES / "pictures/street.jpg"
PICTURE = noise(1, 50, 30)[0]


@pytest.fixture(autouse=True)
def picture(in_empty_folder):
    Image.fromarray(PICTURE).save("a.png")


def write_boxes(*lines, name="boxes.jsonl"):
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return "--boxes", name


def boxes_of(output, index=0):
    return [region["box"] for region in tool.records(output)[index]["regions"]]


def test_slices_step_by_the_overlap_and_the_last_is_moved_back():
    tool.run("normalize", "a.png", "out.npy", "--tile", "20x16", "--tile-overlap", "0.25", *PIXELS)
    wanted = [[x, y, x + 20, y + 16] for y in (0, 12, 14) for x in (0, 15, 30)]
    assert boxes_of("out.npy") == wanted
    assert np.array_equal(np.load("out.npy"), [PICTURE[y0:y1, x0:x1] for x0, y0, x1, y1 in wanted])


def test_a_small_picture_is_its_own_only_slice():
    tool.run("letterbox", "a.png", "out.npy", "--tile", 640)
    assert boxes_of("out.npy") == [[0, 0, 50, 30]]
    assert tool.differing(np.load("out.npy"), references.ultralytics(PICTURE[..., ::-1])) == 0


def test_to_source_leads_from_each_row_to_the_whole_picture():
    tool.run(
        "letterbox", "a.png", "out.npy", *write_boxes({"input": "a.png", "boxes": [[10, 5, 30, 15]]}), "--size", 40
    )
    (region,) = tool.records("out.npy")[0]["regions"]
    assert (region["resized"], region["offset"]) == ([40, 20], [0, 10])
    assert region["to_source"] == [0.5, 0, 10, 0, 0.5, 0, 0, 0, 1]


@pytest.mark.parametrize("command", ["letterbox", "normalize"])
def test_under_every_preset_a_slice_is_a_picture_of_its_own(command):
    Path("crops").mkdir()
    for index, left in enumerate([0, 18]):
        Image.fromarray(PICTURE[:, left : left + 32]).save(f"crops/{index}.png")
    recipes = json.loads(tool.run("presets", "--json").stdout)
    presets = [recipe["name"] for recipe in recipes if (recipe["kind"], recipe["command"]) == ("preset", command)]
    assert len(presets) >= 10
    for preset in presets:
        tool.run(command, "a.png", "cut.npz", "--preset", preset, "--tile", 32)
        tool.run(command, "crops", "whole.npz", "--preset", preset)
        cut, whole = np.load("cut.npz"), np.load("whole.npz")
        assert set(cut) == set(whole), preset
        assert not any(tool.differing(cut[name], whole[name]) for name in cut), preset


@pytest.mark.parametrize(
    ("box", "margin", "wanted"),
    [
        ([1.9, 2.1, 10.1, 11], 0, [1, 2, 11, 11]),
        ([-5, -5, 70, 70], 0, [0, 0, 50, 30]),
        ([10, 10, 20, 15], 0.25, [7, 8, 23, 17]),
        ([10, 10, 20, 15], 1e30, [0, 0, 50, 30]),
    ],
)
def test_a_box_is_grown_widened_and_clipped(box, margin, wanted):
    tool.run(
        "normalize",
        "a.png",
        "out.npy",
        *write_boxes({"input": "./a.png", "boxes": [box]}),
        "--box-margin",
        margin,
        *PIXELS,
    )
    assert boxes_of("out.npy") == [wanted]
    assert np.array_equal(np.load("out.npy")[0], PICTURE[wanted[1] : wanted[3], wanted[0] : wanted[2]])


@pytest.mark.parametrize("indent", [None, 2])
def test_coco_boxes_are_paired_by_the_end_of_the_path_and_added_in_f64(indent):
    Path("set/val").mkdir(parents=True)
    for name in "ab":
        shutil.copy("a.png", f"set/val/{name}.png")
    boxes = [[3, 4, 10, 5], [1e-7, 0, 9, 5]]  # In f32, the second would end at 9.
    tool.write_coco("coco.json", [{"bbox": box} for box in boxes], (50, 30), ["input"], ["val/a.png", "b.png"])
    Path("coco.json").write_text(json.dumps(json.loads(Path("coco.json").read_text()), indent=indent))
    tool.run("letterbox", "set", "out.npy", "--boxes", "coco.json", "--size", 8)
    assert boxes_of("out.npy") == [[math.floor(x), y, math.ceil(x + w), y + h] for x, y, w, h in boxes]
    assert boxes_of("out.npy", 1) == []
    assert np.load("out.npy").shape == (2, 3, 8, 8)


def test_boxes_for_a_picture_of_another_size_or_scale_are_not_cut_silently():
    tool.write_coco("coco.json", [{"bbox": [1, 1, 5, 5]}], (30, 50), names=["a.png"])
    assert (
        "it is 50x30, and its boxes are for a picture of 30x50; see --exif"
        in tool.run("letterbox", "a.png", "out.npy", "--boxes", "coco.json", status=1).stderr
    )
    shares = write_boxes({"input": "a.png", "boxes": [[0.1, 0.2, 0.6, 0.7]]})
    assert "boxes are in pixels" in tool.run("letterbox", "a.png", "out.npy", *shares).stderr


def test_a_picture_without_boxes_has_no_rows_and_no_say_in_the_shape():
    shutil.copy("a.png", "b.png")
    boxes = write_boxes({"input": "a.png", "boxes": []}, {"input": "b.png", "boxes": [[0, 0, 4, 3]]})
    tool.run("normalize", "a.png", "b.png", "-o", "out.npy", *boxes, *PIXELS)
    assert np.array_equal(np.load("out.npy"), [PICTURE[:3, :4]])
    tool.run("letterbox", "a.png", "none.npy", *boxes)
    assert np.load("none.npy").shape == (0, 3, 640, 640)


def test_boxes_name_members_and_frames_as_records_do():
    write_tar("in.tar", {"x/a.png": encoded(PICTURE)})
    np.save("clip.npy", [PICTURE, PICTURE])
    boxes = write_boxes(
        {"input": "in.tar", "member": "x/a.png", "boxes": [[0, 0, 2, 2]]},
        {"input": "clip.npy", "boxes": [[1, 1, 3, 3]]},
        {"input": "clip.npy", "frame": 1, "boxes": [[2, 2, 4, 4]]},
    )
    tool.run("normalize", "in.tar", "clip.npy", "-o", "out.npy", *boxes, *PIXELS)
    assert np.array_equal(np.load("out.npy"), [PICTURE[at : at + 2, at : at + 2] for at in range(3)])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"input": "a.png", "boxes": [[1, 1, 5, 5], [3.5, 2, 3.5, 9]]}, "a.png: box 1, [3.5, 2, 3.5, 9], is empty"),
        ({"input": "a.png", "boxes": [[60, 0, 70, 9]]}, "a.png: box 0, [60, 0, 70, 9], holds no pixel"),
        ({"input": "b.png", "boxes": []}, "a.png: boxes.jsonl does not mention it"),
        ({"input": "a.png", "boxes": [[1, 2, 3]]}, "boxes.jsonl: line 1: [1,2,3] is not a box"),
        ({"input": "a.png", "box": [1, 2, 3, 4]}, "boxes.jsonl: line 1: it is not like"),
        ({"input": "a.png", "boxes": [[0, 0, 1, 1]] * 65537}, "the limit is 65536"),
    ],
    ids=range(6),
)
def test_bad_boxes_are_named(line, cause):
    done = tool.run("letterbox", "a.png", "out.npy", *write_boxes(line), status=1, **tool.memory_cap(1 << 30))
    assert cause in done.stderr
    assert not Path("out.npy").exists()


def test_a_box_file_as_windows_saves_it():
    line = json.dumps({"input": "a.png", "boxes": [[1, 2, 3, 4]]})
    Path("boxes.jsonl").write_bytes(f"\ufeff\r\n{line}\r\n\r\n{line}".encode())
    tool.run("letterbox", "a.png", "out.npy", "--boxes", "boxes.jsonl", "--size", 4)
    assert boxes_of("out.npy") == [[1, 2, 3, 4]] * 2


def test_too_many_slices_are_refused_from_the_header():
    Path("huge.pgm").write_bytes(b"P5 16000 16000 255 ")
    done = tool.run("letterbox", "huge.pgm", "out.npy", "--tile", 1, status=1, **tool.memory_cap(1 << 30))
    assert "the limit is 65536" in done.stderr


@pytest.mark.parametrize(
    "flags",
    [
        ["--tile-overlap", "0.1"],
        ["--box-margin", "0.1"],
        ["--tile", "8", "--tile-overlap", "1"],
        ["--tile", "8", "--tile-overlap", "-0.1"],
        ["--tile", "8", "--boxes", "a.png"],
        ["--yuv", "bt709"],
        ["--format", "png", "--dtype", "f16"],
        ["--format", "png", "--filter", "affine"],
    ],
)
def test_wrong_usage(flags):
    tool.run("letterbox", "a.png", "out/", *flags, status=2)
    assert not Path("out").exists()


def test_a_resume_redoes_the_pictures_whose_boxes_changed():
    shutil.copy("a.png", "b.png")
    for last in (4, 5):
        boxes = write_boxes(
            *({"input": name, "boxes": [[0, 0, side, side]]} for name, side in [("a.png", 3), ("b.png", last)])
        )
        done = tool.run("normalize", "a.png", "b.png", "-o", "out/", *boxes, *PIXELS, "--resume")
    assert "1 done before" in done.stderr
    assert np.array_equal(np.load("out/b.npy"), [PICTURE[:5, :5]])


def test_a_printed_config_repeats_the_run():
    flags = "--tile", "20x16", "--tile-overlap", "0.3", "--size", 8
    Path("run.toml").write_bytes(tool.run("letterbox", *flags, "--print-config").stdout)
    assert (
        tool.run("letterbox", "a.png", "-", "--config", "run.toml").stdout
        == tool.run("letterbox", "a.png", "-", *flags).stdout
    )


@pytest.mark.parametrize("preset", ["ultralytics", "yolox"])
def test_a_png_has_the_pixels_in_rgb_whatever_the_tensor_has(preset):
    bgr = references.opencv_load(STREET)
    tool.run("letterbox", STREET, "out.png", "--preset", preset)
    wanted = references.yolox(bgr)[0, ::-1] if preset == "yolox" else references.ultralytics(bgr)[0] * 255
    assert np.array_equal(tool.png("out.png"), np.rint(wanted).transpose(1, 2, 0))
    planned = tool.run("letterbox", STREET, "other.png", "--preset", preset, "--dry-run").stdout
    assert planned == f"{Path('out.png').stat().st_size}\tother.png\n".encode()


def test_a_grey_png():
    tool.run("normalize", "a.png", "out/", "--format", "png", "--channels", "gray")
    assert np.array_equal(tool.png("out/a.png"), Image.fromarray(PICTURE).convert("L"))


def test_rows_become_numbered_pictures_of_any_sizes_and_leave_none_behind():
    for boxes in ([[0, 0, 4, 3], [5, 5, 20, 9], [1, 1, 2, 2]], [[0, 0, 9, 9]]):
        tool.run("normalize", "a.png", "out/", "--format", "png", *write_boxes({"input": "a.png", "boxes": boxes}))
        assert sorted(path.name for path in Path("out/a").iterdir()) == [f"{row}.png" for row in range(len(boxes))]
        for row, (x0, y0, x1, y1) in enumerate(boxes):
            assert np.array_equal(tool.png(f"out/a/{row}.png"), PICTURE[y0:y1, x0:x1])
    assert "name a folder" in tool.run("letterbox", "a.png", "out.png", "--tile", 20, status=2).stderr
    assert not Path("out.png").exists()


def test_no_picture_of_the_users_is_replaced():
    Path("photos").mkdir()
    for name in ("photos/street.png", "b.png"):
        shutil.copy("a.png", name)
    assert "--overwrite" in tool.run("letterbox", STREET, "photos/", "--format", "png", status=2).stderr
    tool.run("letterbox", "photos", "photos/", "--format", "png", "--overwrite", status=2)
    tool.run("letterbox", STREET, "b.png", status=2)  # As `letterbox *` would say it.
    tool.run("letterbox", STREET, "out/", "--format", "png")
    shutil.copy("a.png", "out/street.png")
    tool.run("letterbox", STREET, "out/", "--format", "png", status=2)
    tool.run("letterbox", STREET, "cut/", "--format", "png", "--tile", 900)
    shutil.copy("a.png", "cut/street/1.png")
    tool.run("letterbox", STREET, "cut/", "--format", "png", "--tile", 900, status=1)
    tool.run("letterbox", "a.png", "out.npy", "--tile", 40)
    tool.run("preview", "out.npy", "a.png", status=2)
    for name in ("photos/street.png", "b.png", "out/street.png", "cut/street/1.png", "a.png"):
        assert np.array_equal(tool.png(name), PICTURE)


def test_a_killed_or_cut_picture_of_our_own_is_redone():
    arguments = "letterbox", tool.SAMPLES / "pictures", "--format", "png", "--size", 64, "-j", 1
    tool.run(*arguments, "-o", "clean/")
    tool.run(*arguments, "-o", "out/", status=-9, **system_faults.signal_at("rename", 3))
    tool.run(*arguments, "-o", "out/", "--resume")
    Path("out/park.png").write_bytes(Path("out/park.png").read_bytes()[:100])
    tool.run(*arguments, "-o", "out/", "--resume")
    assert tool.contents("out") == tool.contents("clean")


@pytest.mark.parametrize("output", ["out.npy", "out/", "out.tar"])
@pytest.mark.parametrize("source", ["a.png", "in.tar"])
def test_preview_outlines_the_regions_on_their_picture(source, output):
    write_tar("in.tar", {"a.png": encoded(PICTURE)})
    where = {"input": source, **({"member": "a.png"} if source == "in.tar" else {})}
    tool.run("letterbox", source, output, "--size", 16, *write_boxes({**where, "boxes": [[10, 5, 40, 25]]}))
    tool.run("preview", output, "seen.png")
    is_drawn = (tool.png("seen.png") != PICTURE).any(2)
    outline = np.zeros_like(is_drawn)
    outline[5:25, 10:40] = True
    outline[6:24, 11:39] = False
    outline[5:19, 10:20] = True  # Its number.
    assert np.array_equal(is_drawn, outline)
    if source == "a.png":
        tool.run("preview", source, "planned.png", "--boxes", "boxes.jsonl")
        assert Path("planned.png").read_bytes() == Path("seen.png").read_bytes()
    Path(source).unlink()
    assert "the rows are shown" in tool.run("preview", output, "rows.png").stderr
    assert tool.png("rows.png").shape == (16, 16, 3)
