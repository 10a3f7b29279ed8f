import json

import numpy as np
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
