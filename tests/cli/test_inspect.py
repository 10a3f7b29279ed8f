import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import references, tool


def facts(*arguments, status=0):
    assert tool.run("inspect", *arguments, status=status).stdout
    return json.loads(tool.run("inspect", *arguments, "--json", status=status).stdout)


def test_a_tensors_shape_type_and_range():
    np.savez_compressed("a.npz", x=np.float16([[np.nan, -np.inf, 1, 2.5]]), empty=np.zeros((0, 2), bool))
    assert facts("a.npz")["arrays"] == [
        {
            "name": "empty",
            "dtype": "bool",
            "shape": [0, 2],
            "min": None,
            "max": None,
            "mean": None,
            "nan": 0,
            "infinite": 0,
        },
        {"name": "x", "dtype": "f16", "shape": [1, 4], "min": 1, "max": 2.5, "mean": 1.75, "nan": 1, "infinite": 1},
    ]


def test_a_bin_is_typed_by_its_manifest_or_by_flags():
    tool.run("normalize", tool.SAMPLES / "pictures", "out.bin", "--size", "8", "--dtype", "bf16")
    assert {"name": "images", "dtype": "bf16", "shape": [3, 3, 8, 8]}.items() <= facts("out.bin")["arrays"][0].items()
    np.arange(6, dtype=np.int16).tofile("bare.bin")
    assert facts("bare.bin", "--dtype", "i16", "--shape", "2x3")["arrays"][0]["max"] == 5
    assert "12 bytes" in tool.run("inspect", "bare.bin", "--shape", "2,3", status=1).stderr


def test_an_images_size_and_orientation():
    exif = Image.Exif()
    exif[0x112] = 6
    Image.new("RGB", (30, 20)).save("a.jpg", exif=exif)
    assert {"format": "JPEG", "size": [30, 20], "orientation": 6, "upright_size": [20, 30]}.items() <= facts(
        "a.jpg"
    ).items()


def test_a_clouds_caps_are_the_least_that_lose_nothing():
    points = np.random.default_rng(1).normal((20, 0, -1, 0), (3, 3, 1, 1), (20000, 4)).astype(np.float32)
    points.tofile("scan.bin")
    kept = references.spconv(points, (*references.GRIDS["kitti-pillars"][:2], 100, 40000))["num_points"]
    found = facts("scan.bin")
    assert (found["max_points_per_voxel"], found["max_voxels"], found["outside"]) == (
        kept.max(),
        len(kept),
        20000 - kept.sum(),
    )
    assert np.float32(found["extent"]).tolist() == [*points.min(0)[:3], *points.max(0)[:3]]
    assert facts("scan.bin", "--range", "auto")["outside"] == 0
    assert [field["name"] for field in facts(tool.SAMPLES / "scan.pcd")["fields"]][:3] == ["x", "y", "z"]


def test_an_annotation_files_classes_and_faults():
    square = [[1, 1, 9, 1, 9, 9, 1, 9]]
    entries = [
        square,
        [[1, 1, 5, 4], *square],
        {"segmentation": [[1e12, 1, 2, 2, 3, 1]], "image_id": 2, "category_id": 2},
        [],
    ]
    found = facts(tool.write_coco("a.json", entries, categories=['c"at', "dog"], names=["a.jpg", "b.jpg"]), status=1)
    assert [(entry["name"], entry["annotations"]) for entry in found["classes"]] == [('c"at', 3), ("dog", 1)]
    assert [(fault["image"], fault["level"]) for fault in found["faults"]] == [("a.jpg", "warning"), ("b.jpg", "error")]
    assert found["without_shape"] == 1


def classes_in(path):
    """The rows of the table of a file or a whole folder, which the text must have too."""
    found = json.loads(tool.run("inspect", path, "--json").stdout.splitlines()[-1])
    classes = found.get("folder", found)["classes"]
    lines = [line.split() for line in tool.run("inspect", path).stdout.decode().splitlines()]
    for row in classes:
        assert row["share"] == row["pixels"] / sum(other["pixels"] for other in classes)
        assert f"{row['value']} {row['pixels']} {row['share']:.2%} {row['images']} {row['name'] or ''}".split() in lines
    return [(row["value"], row["name"], row["pixels"], row["images"]) for row in classes]


def write_pets():
    """Two images of 20x20. The first has two cats of 16 pixels and a crowd of 8, and each has a dog of 25."""

    def box(left, top, width, height, **more):
        return {
            "segmentation": [[left, top, left + width, top, left + width, top + height, left, top + height]],
            **more,
        }

    dogs = [box(8, 8, 5, 5, category_id=2, image_id=image) for image in (1, 2)]
    objects = [box(0, 0, 4, 4), box(4, 0, 4, 4), box(0, 16, 4, 2, iscrowd=1), *dogs]
    return tool.write_coco("pets.json", objects, (20, 20), ("cat", "dog", "fish"), ("a.jpg", "b.jpg"))


@pytest.mark.parametrize(
    "output",
    [
        "out/",
        "out/ --palette",
        "out/ --tile 10 --tile-overlap 0",
        "out/ --mode instance",
        "out.npy",
        "out.bin",
        "out.tar",
        "out.npz --mode instance",
        "out.npy --tile 10 --tile-overlap 0",
    ],
)
def test_masks_are_counted_by_class(output):
    tool.run("masks", write_pets(), *output.split(), "--crowd", "ignore")
    ignore = 65535 if "instance" in output else 255
    path = output.split()[0]
    assert classes_in(path) == [
        (0, "background", 710, 2),
        (1, "cat", 32, 1),
        (2, "dog", 50, 2),
        (ignore, "ignore", 8, 1),
    ]
    assert b"without any pixels: fish" in tool.run("inspect", path).stdout


def test_the_masks_of_single_objects_have_their_objects_classes():
    tool.run("masks", write_pets(), "out/", "--mode", "objects", "--crowd", "skip")
    assert classes_in("out") == [(0, "background", 4 * 400 - 82, 2), (1, "cat", 32, 1), (2, "dog", 50, 2)]
    assert classes_in("out/a/3.png") == [(0, "background", 375, 1), (2, "dog", 25, 1)]


def test_classes_may_share_a_value_and_count_from_0():
    Path("values.json").write_text('{"cat": 0, "dog": 0, "fish": "ignore"}')
    tool.run("masks", write_pets(), "out/", "--classes", "values.json", "--background", "255")
    assert classes_in("out") == [(255, "background", 710, 2), (0, "cat, dog", 90, 2)]


def test_label_pngs_of_other_programs_are_counted_by_value():
    labels = np.random.default_rng(2).choice(np.uint8([0, 3, 21, 255]), (3, 300, 301))
    labels[0][labels[0] == 21] = 0
    Path("labels").mkdir()
    for number, label in enumerate(labels):
        Image.fromarray(label).save(f"labels/{number}.png")
    Image.linear_gradient("L").save("labels/photograph.png")
    np.save("stack.npy", labels.astype(np.int64))
    names = {0: "background", 255: "ignore"}
    want = [(n, names.get(n), (labels == n).sum(), (labels == n).any((1, 2)).sum()) for n in (0, 3, 21, 255)]
    assert classes_in("labels") == classes_in("stack.npy") == want
    assert b"not counted as masks: 1 file" in tool.run("inspect", "labels").stdout
    assert len(tool.run("inspect", "labels", "--json").stdout.splitlines()) == 4
    Image.fromarray(np.uint8([[0, 255]])).save("binary.png")
    assert [row["role"] for row in facts("binary.png")["classes"]] == ["background", "class"]


def test_a_damaged_legend_does_not_fail_its_masks():
    tool.run("masks", write_pets(), "out/")
    Path("out/classes.json").write_text("{")
    assert "out/classes.json" in facts("out/a.png")["classes_error"]
