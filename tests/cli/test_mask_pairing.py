"""Masks beside their pictures: the same order, the same size and the same geometry."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import label_tools, tool
from support.label_tools import shape, write_labelme, write_picture, write_yolo

# A name, an upright size and an EXIF orientation. Sorted by stem, "b" would come before "b-2".
PICTURES = [("b.png", (61, 47), 1), ("b-2.png", (37, 83), 6), ("a/z.png", (90, 90), 1), ("c.png", (14, 55), 1)]
TRIANGLE = [[1, 1], [9, 2], [4, 7]]
# No filter of pictures is exactly `centre`, since PyTorch's finds the centre in f32.
FILTERS = {"opencv": "cv-nearest", "pillow": "pil-nearest"}
# The command for the pictures, the flags of both, and any that only the masks get.
GEOMETRIES = {
    "letterbox": ("letterbox", [], ["--letterbox", "640"]),
    "a preset's letterbox": ("letterbox", ["--preset", "yolox", "--size", "50x70"], []),
    "padded to the largest": ("letterbox", ["--preset", "detr", "--short-side", "40"], []),
    "slices in a letterbox": ("letterbox", ["--preset", "ultralytics", "--tile", "32", "--size", "48"], []),
    "stretch": ("normalize", ["--size", "18x73"], []),
    "crop": ("normalize", ["--short-side", "50", "--crop", "44"], []),
    "a crop that pads": ("normalize", ["--crop", "64"], []),
    "a preset's crop": ("normalize", ["--preset", "torchvision"], []),
    "slices": ("normalize", ["--tile", "14", "--tile-overlap", "0.3"], []),
    "a model": ("normalize", ["--model", "clip.json"], []),
    "a model's tiles": ("normalize", ["--preset", "internvl", "--size", "28"], []),
    "a model's stages": ("normalize", ["--model", "idefics.json"], []),
    "training": ("normalize", ["--size", "24", "--random-crop", "--random-flip", "--seed", "5", "--epoch", "2"], []),
}


@pytest.fixture
def painted():
    """Labels in a shuffled order, and pictures whose grey levels are their masks, as Pillow draws those."""
    random = np.random.default_rng(4)
    images, annotations = [], []
    for number in random.permutation(len(PICTURES)).tolist():
        name, size, orientation = PICTURES[number]
        images.append({"id": number, "file_name": name, "width": size[0], "height": size[1]})
        mask = np.zeros(size[::-1], np.uint8)
        for value in range(1, 9):
            ring = random.uniform(-0.1, 1.1, (6, 2)) * size
            mask[label_tools.labelme_pixels(shape("", ring.tolist()), size)] = value
            annotations.append({"image_id": number, "category_id": value, "segmentation": [ring.ravel().tolist()]})
        exif = Image.Exif()
        exif[274] = orientation
        Path("images", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.rot90(mask) if orientation == 6 else mask).save(Path("images", name), exif=exif)
    categories = [{"id": value, "name": str(value)} for value in range(1, 9)]
    Path("set.json").write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
    Path("clip.json").write_text('{"image_processor_type": "CLIPImageProcessor", "size": 48, "crop_size": 40}')
    idefics = {"image_processor_type": "Idefics3ImageProcessor", "size": {"longest_edge": 70}}
    Path("idefics.json").write_text(json.dumps(idefics | {"max_image_size": {"longest_edge": 32}}))
    return "set.json", "--images", "images", "--fill", "pillow", "--overlap", "last"


@pytest.mark.parametrize("nearest", FILTERS)
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_a_picture_painted_from_its_mask_equals_it_in_every_row(painted, geometry, nearest):
    command, shared, own = GEOMETRIES[geometry]
    shared = [*shared, "--exif", "apply"]
    as_levels = "--dtype", "u8", "--pad-value", "0", "--pad-after-normalize=false"
    as_levels = as_levels if command == "letterbox" else as_levels[:-1]
    tool.run(
        command,
        "images",
        "pictures.npz",
        *shared,
        *as_levels,
        "--filter",
        FILTERS[nearest],
        "--tensor-name",
        "x",
        "--nest=false",
        "--arrays",
        "none",
    )
    tool.run("masks", *painted, "-o", "masks.npy", *shared, *own, "--nearest", nearest, "--strict")
    pictures, masks = np.load("pictures.npz")["x"][:, 0], np.load("masks.npy")
    assert len(np.unique(masks)) == 9
    assert tool.differing(masks, pictures) == 0
    keys = "source_size", "orientation", "resized", "offset", "to_source", "regions"
    for mask, picture in zip(tool.records("masks.npy"), tool.records("pictures.npz"), strict=True):
        assert [mask["picture"], *map(mask.get, keys)] == [picture["input"], *map(picture.get, keys)]

    config = tool.run("masks", *painted, *shared, *own, "--nearest", nearest, "--print-config").stdout
    Path("run.toml").write_bytes(config)
    Path("clip.json").unlink()
    tool.run("masks", "set.json", "again.npy", "--config", "run.toml")
    assert tool.differing(np.load("again.npy"), masks) == 0


def test_the_nearest_rules_are_their_libraries():
    import cv2

    stored = np.random.default_rng(5).integers(0, 255, (14, 300), np.uint8)
    Image.fromarray(stored).save("a.png")
    centre = stored[np.ix_(*[(2 * np.arange(m) + 1) * n // (2 * m) for n, m in [(14, 18), (300, 90)]])]
    by_opencv = cv2.resize(stored, (90, 18), interpolation=cv2.INTER_NEAREST)
    by_pillow = np.array(Image.fromarray(stored).resize((90, 18), Image.NEAREST))
    assert len({mask.tobytes() for mask in (centre, by_opencv, by_pillow)}) == 3
    for nearest, want in [("centre", centre), ("opencv", by_opencv), ("pillow", by_pillow)]:
        tool.run("masks", "a.png", f"{nearest}.npy", "--size", "90x18", "--nearest", nearest)
        assert tool.differing(np.load(f"{nearest}.npy")[0], want) == 0


def test_slices_in_a_folder_are_named_as_the_pictures_are(painted):
    tool.run(
        "normalize", "images", "pictures/", "--tile", "40", "--format", "png", "--exif", "apply", "--channels", "gray"
    )
    tool.run("masks", *painted, "-o", "masks/", "--tile", "40", "--exif", "apply")
    names = sorted(path.relative_to("pictures") for path in Path("pictures").rglob("*.png"))
    assert sorted(path.relative_to("masks") for path in Path("masks").rglob("*.png")) == names
    assert [tool.differing(tool.png("masks" / name), tool.png("pictures" / name)) for name in names] == [0] * (
        4 + 3 + 9 + 2
    )


def errors(output="out"):
    return {record.get("image", record["input"]): record.get("error") for record in tool.records(output)}


def test_sizes_are_checked_as_the_exif_rule_leaves_them():
    write_picture("images/turned.jpg", (30, 40), 6)
    write_picture("images/small.jpg", (20, 15))
    Path("images/broken.jpg").write_text("no picture")
    for name in ("turned", "small", "broken"):
        write_labelme(f"labels/{name}.json", [shape("cat", TRIANGLE)])
    tool.run("masks", "labels", "out/", "--images", "images", status=1)
    assert errors()["turned.jpg"] is None
    assert errors()["small.jpg"] == "its labels are for 40x30, and its picture images/small.jpg is 20x15"
    assert errors()["broken.jpg"].startswith("its picture images/broken.jpg: ")
    tool.run("masks", "labels", "ignored/", "--images", "images", "--preset", "torchvision", status=1)
    assert "is 30x40 as it is stored; --exif apply turns it" in errors("ignored")["turned.jpg"]


def test_a_turn_that_sizes_cannot_show_gets_a_hint():
    write_picture("images/a.jpg", (30, 40), 6)
    write_yolo("labels/a.txt", [[0, 0.1, 0.1, 0.9, 0.1, 0.5, 0.9]])
    flags = "--from", "yolo", "--images", "images"
    assert "hint" not in tool.run("masks", "labels", "upright/", *flags).stderr
    assert "has the EXIF orientation 6" in tool.run("masks", "labels", "stored/", *flags, "--exif", "ignore").stderr
    write_picture("upside_down/a.jpg", (22, 22), 3)
    said = tool.run("masks", tool.write_coco("a.json", []), "coco/", "--images", "upside_down").stderr
    assert "orientation 3, which these settings apply" in said
    assert [tool.png(f"{folder}/a.png").shape for folder in ("upright", "stored")] == [(30, 40), (40, 30)]


def test_pictures_without_labels_and_labels_without_pictures():
    for name in ("a", "unlabelled", "val/b"):
        write_picture(f"images/{name}.jpg", (40, 30))
    for name in ("a", "lost", "train/b"):
        write_labelme(f"labels/{name}.json", [shape("cat", TRIANGLE)])
    tool.run("masks", "labels", "out/", "--images", "images", status=1)
    records = tool.records("out")
    assert [(record.get("picture"), record["status"], len(record["warnings"])) for record in records] == [
        ("images/a.jpg", "ok", 0),
        ("images/unlabelled.jpg", "ok", 1),
        ("images/val/b.jpg", "ok", 1),
        (None, "failed", 0),
        (None, "failed", 0),
    ]
    assert "no picture has the name lost" in records[3]["error"]
    assert tool.png("out/unlabelled.png").tolist() == [[0] * 40] * 30
    tool.run("masks", "labels", "stack.npy", "--images", "images", status=1)
    assert not Path("stack.npy").exists()


def test_unreadable_labels_never_pass_for_background():
    for name in "ab":
        write_picture(f"images/{name}.jpg", (22, 22))
    tool.write_coco("first.json", [[[1, 1, 9, 1, 9, 9]]])
    Path("second.json").write_text('{"images": [')
    tool.run("masks", "first.json", "second.json", "-o", "out/", "--images", "images", status=1)
    assert "its labels may be in second.json" in errors()["b.jpg"]
    write_labelme("labels/a.json", [], (22, 22))
    Path("labels/b.json").write_text('{"shapes": [')
    tool.run("masks", "labels", "other/", "--images", "images", status=1)
    assert "not valid JSON" in errors("other")["b.jpg"]
    assert [path.name for folder in ("out", "other") for path in Path(folder).glob("*.png")] == ["a.png"] * 2


def test_the_folders_in_a_coco_name_may_be_left_out():
    write_picture("images/a.jpg", (22, 22))
    tool.write_coco("one.json", [[[1, 1, 9, 1, 9, 9]]], names=["..\\JPEGImages\\a.jpg"])
    tool.run("masks", "one.json", "out/", "--images", "images", "--strict")
    assert tool.png("out/a.png").any()
    tool.write_coco("two.json", [], names=["train/a.jpg", "val/a.jpg"])
    assert (
        "also pairs with two.json: val/a.jpg"
        in tool.run("masks", "two.json", "other/", "--images", "images", status=1).stderr
    )


def test_a_coco_name_takes_only_the_picture_with_its_extension():
    for extension in ("jpg", "png"):
        write_picture(f"images/a.{extension}", (22, 22))
    tool.run("masks", tool.write_coco("a.json", [[[1, 1, 9, 1, 9, 9]]]), "out.npy", "--images", "images")
    assert np.load("out.npy").any((1, 2)).tolist() == [True, False]
    assert "has no labels" in tool.records("out.npy")[1]["warnings"][0]


def test_a_resumed_run_follows_new_labels_and_changed_pictures():
    for name in "abc":
        write_picture(f"images/{name}.png", (40, 30))
    row = [0, 0.1, 0.1, 0.9, 0.1, 0.5, 0.9]
    write_yolo("labels/a.txt", [row])
    write_yolo("labels/b.txt", [row])
    command = "masks", "labels", "out/", "--from", "yolo", "--images", "images"
    tool.run(*command)
    untouched = os.stat("out/a.png").st_ino
    write_picture("images/b.png", (20, 10))
    write_yolo("labels/c.txt", [row])
    tool.run(*command, "--resume")
    assert os.stat("out/a.png").st_ino == untouched
    assert tool.png("out/b.png").shape == (10, 20)
    assert tool.differing(tool.png("out/c.png"), tool.png("out/a.png")) == 0

    for shard in ("1/2", "0/2"):
        tool.run(*command[:2], "shards/", *command[3:], "--shard", shard)
    tool.run("merge", "shards")
    assert tool.contents("shards") == tool.contents("out")


def test_a_resumed_run_redoes_random_crops_that_have_moved():
    for name in "bc":
        write_picture(f"images/{name}.png", (40, 30))
        write_labelme(f"labels/{name}.json", [shape("cat", TRIANGLE)])
    flags = "--random-crop", "--size", "8"
    assert "give that as --images" in tool.run("masks", "labels", "alone/", *flags).stderr
    tool.run("masks", "labels", "out/", "--images", "images", *flags)
    write_picture("images/a.png", (40, 30))
    tool.run("masks", "labels", "out/", "--images", "images", *flags, "--resume")
    tool.run("normalize", "images", "pictures/", *flags)
    assert [record["regions"] for record in tool.records("out")] == [
        record["regions"] for record in tool.records("pictures")
    ]


def test_a_wrong_folder_gives_no_blank_masks():
    write_picture("images/a.png", (40, 30))
    write_yolo("labels/train/a.txt", [])
    for folder in ("train", "val"):
        write_yolo(f"names/{folder}/classes.txt", [["cat"]])
    for labels, cause in [("labels", "no labels pair with any picture"), ("names", "there are no labels beside it")]:
        assert cause in tool.run("masks", labels, "out/", "--from", "yolo", "--images", "images", status=1).stderr
    assert not Path("out").exists()


def test_no_mask_replaces_its_picture():
    write_picture("images/a.png", (40, 30))
    write_labelme("labels/a.json", [])
    shutil.copytree("images", "before")
    said = tool.run("masks", "labels", "images/", "--images", "images", "--overwrite", status=2).stderr
    assert "would replace the input images/a.png" in said
    assert tool.contents("images") == tool.contents("before")
