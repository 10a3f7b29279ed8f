import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import references, tool
from support.tool import write_coco

ANNOTATIONS = tool.SAMPLES / "annotations.json"


def square(low, high):
    return [low, low, high, low, high, high, low, high]


def result(*flags, source="a.json", status=0):
    tool.run("masks", source, "out/", "--overwrite", *flags, status=status)
    return tool.png("out/a.png"), tool.records("out")[0]


def drawn(annotations, *flags, **layout):
    write_coco("a.json", annotations, **layout)
    return result(*flags)


@pytest.mark.parametrize(
    ("rings", "pixels", "warning"),
    [
        ([[11.1, 29.1, 43.1, 37.8, -10.3, -20.1]], 308, None),
        ([[0, 0, 0, 9, 9, 9, 9, 0]], 81, None),
        ([[1, 1, 5, 4], [1, 1, 6, 1, 6, 5, 1, 5]], 20, "fewer than three points"),
        ([square(1, 9), square(3, 7)], 64, None),
        ([square(0.1, 0.9)], 1, "normalised"),
    ],
)
def test_worked_examples(rings, pixels, warning):
    mask, record = drawn([rings])
    assert mask.sum() == pixels
    assert [warning in text for text in record["warnings"]] == [True] * bool(warning)


@pytest.mark.parametrize(
    "segmentation",
    [
        [square(2.6, 7.6)],
        square(2.6, 7.6),
        [[2.6, 2.6], [7.6, 2.6], [7.6, 7.6], [2.6, 7.6]],
        [[[2.6, 2.6], [7.6, 2.6], [7.6, 7.6], [2.6, 7.6]]],
        [[*square(2.6, 7.6), 99], []],
        [square("2.6", "7.6")],
        {"size": ["22", 22.0], "counts": [69, 2, 0, 3.0, *[17, "5"] * 4, 322]},
    ],
)
def test_every_spelling_of_a_square(segmentation):
    assert tool.differing(drawn([segmentation])[0], np.pad(np.ones((5, 5), np.uint8), (3, 14))) == 0


def test_loose_ids_a_bom_and_any_order_of_keys():
    text = """{"annotations": [{"segmentation": [[0,0,0,9,9,9,9,0]], "area": NaN,
      "category_id": "6", "image_id": 10.0}],
      "categories": [{"name": "x", "id": 6}],
      "images": [{"height": "22", "width": 22.0, "file_name": "a.JPG", "id": "10"}]}\n"""
    Path("a.json").write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())
    assert result()[0].sum() == 81


def test_absent_segmentations_are_skipped_and_counted():
    record = drawn([[], None, {"iscrowd": 0}, [[]], [square(1, 3)]])[1]
    assert (record["objects"], record["skipped"]) == (1, 4)


def test_a_distant_vertex_gives_the_references_pixels():
    rings = [[3, 4, 1e6, 9e5, -2e5, 1e6]]
    assert tool.differing(drawn([rings])[0], references.object_mask(rings, 22, 22)) == 0


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"segmentation": [[0, 0, 1e12, 0, 5, 5]]}, "1e+12"),
        ({"segmentation": [[0, 0, None, 0, 5, 5]]}, "'null'"),
        ({"segmentation": [[0, 0, float("nan"), 0, 5, 5]]}, "'NaN'"),
        ({"segmentation": [[0, 0, 4, 0, 5, 5], 3]}, "mixes"),
        ({"segmentation": [[[1, 1, 2], [9, 1, 2], [9, 9, 2]]]}, "point of 3 numbers"),
        ({"segmentation": "polygon"}, "not polygons or an RLE"),
        ({"segmentation": {"size": [22, 22], "counts": [490, -6]}}, "more than"),
        ({"segmentation": {"size": [22, 22], "counts": [480, -6, 10]}}, "negative"),
        ({"segmentation": {"size": [22, 22], "counts": [400, 6]}}, "add up to 406"),
        ({"segmentation": {"size": [22, 22], "counts": "T?~"}}, "damaged"),
        ({"segmentation": {"size": [11, 44], "counts": [484]}}, "44x11"),
        ({"segmentation": [square(1, 2)], "category_id": 9}, "category_id, 9,"),
    ],
)
def test_a_bad_annotation_fails_its_own_image(fault, cause):
    write_coco("a.json", [[square(0, 9)], {"image_id": 2, "id": 77, **fault}], names=["a.jpg", "b.jpg"])
    first_line = tool.run("masks", "a.json", "out/", status=1).stderr.split("\n")[0]
    assert first_line.startswith("tensorprep: a.json: b.jpg: annotation 77: ")
    assert cause in first_line
    assert (tool.png("out/a.png").sum(), Path("out/b.png").exists()) == (81, False)
    assert [record["status"] for record in tool.records("out")] == ["ok", "failed"]


def test_repeated_ids():
    twice = [{"id": 5, "segmentation": [square(0, 3)]}, {"id": 5, "image_id": 2, "segmentation": [square(0, 4)]}]
    assert drawn(twice, names=["a.jpg", "b.jpg"])[0].sum() == 9
    assert tool.png("out/b.png").sum() == 16
    assert "id 5 is used more than once" in tool.records("out")[1]["warnings"][0]
    Path("a.json").write_text(Path("a.json").read_text().replace('"id": 2, "file', '"id": 1, "file'))
    assert "image id 1 is used twice" in tool.run("masks", "a.json", "other/", status=1).stderr


def test_an_annotation_of_no_image_warns():
    assert "annotation 1, of image 8" in drawn([{"image_id": 8, "segmentation": [square(0, 3)]}])[1]["warnings"][0]


@pytest.mark.parametrize("name", ["labelstudio_path", "cvat_brush_rle"])
def test_class_zero_and_crowds_are_visible_by_default(name, data):
    tool.run("masks", data / f"coco/{name}.json", "out/")
    shown = [
        tool.png(f"out/{record['outputs'][0]['path']}").max() for record in tool.records("out") if record["objects"]
    ]
    assert min(shown) == 1


def test_many_objects_and_classes_take_16_bits():
    pixels = [{"category_id": n + 1, "segmentation": {"size": [22, 22], "counts": [n, 1, 483 - n]}} for n in range(300)]
    write_coco("a.json", pixels, categories=[f"c{n}" for n in range(1230)])
    for mode in ("semantic", "instance"):
        mask = result("--mode", mode)[0]
        assert (mask.dtype, mask.T.ravel()[:301].tolist()) == (np.uint16, [*range(1, 301), 0])
        assert json.loads(Path("out/classes.json").read_text())["ignore"] == 65535
    assert "--palette" in tool.run("masks", "a.json", "other/", "--palette", status=2).stderr
    assert "300 objects" in tool.run("masks", "a.json", "other/", "--palette", "--mode", "instance", status=1).stderr


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("..\\..\\up\\a.jpg", "up/a.png"),
        ("/etc/a.jpg", "etc/a.png"),
        ("C:\\data\\a.jpg", "data/a.png"),
        ("x/../../../a.b.c.jpg", "x/a.b.c.png"),
        (".tensorprep/lock", "lock.png"),
        ("a\0/../b.jpg", "a_/b.png"),
    ],
)
def test_no_file_name_leaves_the_folder(name, path):
    write_coco("a.json", [], names=[name])
    tool.run("masks", "a.json", "deep/er/out/")
    assert sorted(tool.contents(".")) == sorted(
        ["a.json", *(f"deep/er/out/{file}" for file in (path, "classes.json", "manifest.jsonl"))]
    )


def test_names_that_collide_are_refused_and_unusable_ones_fail_alone():
    write_coco("a.json", [], names=["a.jpg", "../a.png"])
    assert "both be written" in tool.run("masks", "a.json", "out/", status=2).stderr
    assert not Path("out").exists()
    write_coco("a.json", [], names=["a.jpg", "..", "n" * 300 + ".jpg"])
    result(status=1)
    assert [record["status"] for record in tool.records("out")] == ["ok", "failed", "failed"]


@pytest.mark.parametrize(
    ("document", "advice"),
    [
        ([{"id": 1, "annotations": [{"result": []}]}], "Export, then COCO"),
        ({"a": 1}, "not a COCO"),
    ],
)
def test_other_tools_own_files_are_named(document, advice):
    Path("a.json").write_text(json.dumps(document))
    assert advice in tool.run("masks", "a.json", status=1).stderr


STACKED = [
    {"category_id": 1, "score": 0.2, "segmentation": [square(0, 2)]},
    {"category_id": 2, "score": 0.9, "segmentation": [square(0, 4)]},
    {"category_id": 3, "score": 0.5, "segmentation": [square(1, 6)], "iscrowd": 1},
]


@pytest.mark.parametrize(
    ("flags", "diagonal", "hidden"),
    [
        ("", [1, 1, 2, 2, 3, 3, 0], 0),
        ("--overlap last", [2, 3, 3, 3, 3, 3, 0], 1),
        ("--overlap score", [2, 2, 2, 2, 3, 3, 0], 1),
        ("--overlap ignore", [255, 255, 255, 255, 3, 3, 0], 1),
        ("--overlap ignore --crowd ignore", [255, 255, 2, 2, 255, 255, 0], 1),
        ("--overlap last --crowd ignore", [2, 2, 2, 2, 255, 255, 0], 1),
        ("--crowd skip", [1, 1, 2, 2, 0, 0, 0], 0),
        ("--mode binary", [255] * 6 + [0], 0),
        ("--mode instance --crowd ignore", [1, 1, 2, 2, 65535, 65535, 0], 0),
        ("--min-score 0.5", [2, 2, 2, 2, 3, 3, 0], 0),
        ("--only-classes a,c", [1, 1, 3, 3, 3, 3, 0], 0),
    ],
)
def test_overlap_crowd_and_filters(flags, diagonal, hidden):
    mask, record = drawn(STACKED, *flags.split(), categories="abc")
    assert (mask.diagonal()[:7].tolist(), record["hidden"]) == (diagonal, hidden)


def test_equal_areas_put_the_later_object_on_top():
    assert drawn([[square(0, 3)], [square(1, 4)]], "--mode", "instance")[0].diagonal()[:4].tolist() == [1, 2, 2, 2]


def test_hidden_objects_of_coco(data):
    for overlap, hidden in [("smallest", 0), ("last", 38)]:
        tool.run("masks", data / "coco/coco_val2014_100.json", overlap, "--overlap", overlap)
        assert sum(record["hidden"] for record in tool.records(overlap)) == hidden


def test_the_manifest_ties_numbers_to_annotations():
    record = drawn([None, *STACKED], "--mode", "instance", categories="abc")[1]
    identity = {"number": 2, "annotation_id": 3, "category_id": 2, "class": "b", "value": 2}
    assert record["instances"][1] == identity | {"box": [0, 0, 4, 4], "area": 16}
    tool.run("masks", "a.json", "objects/", "--mode", "objects")
    assert [np.count_nonzero(tool.png(f"objects/a/{number}.png") == 255) for number in (1, 2, 3)] == [4, 16, 25]


@pytest.mark.parametrize("flags", [[], ["--palette"], ["--letterbox", "50", "--pad-value", "7"]])
def test_an_objects_file_is_the_binary_mask_of_that_object_alone(flags):
    objects = [
        [square(0, 22)],
        [square(3, 9), square(7, 15)],
        {"size": [22, 22], "counts": [400, 84]},
        [square(30, 40)],
    ]
    tool.run("masks", write_coco("a.json", objects), "objects/", "--mode", "objects", *flags)
    for number, segmentation in enumerate(objects, 1):
        drawn([segmentation], "--mode", "binary", *flags)
        assert Path(f"objects/a/{number}.png").read_bytes() == Path("out/a.png").read_bytes()


def test_class_mappings():
    def values(*flags):
        tool.run("masks", ANNOTATIONS, "out/", "--overwrite", *flags)
        legend = {
            entry["name"]: entry["value"] for entry in json.loads(Path("out/classes.json").read_text())["classes"]
        }
        assert set(np.unique(tool.png("out/street.png"))) == {0, *legend.values()}
        return legend

    assert values() == {"house": 1, "tree": 2, "car": 3, "sun": 4, "flowers": 5}
    assert values("--classes", "raw") == {"house": 1, "tree": 2, "car": 5, "sun": 9, "flowers": 12}
    assert values("--classes", "out/classes.json")["sun"] == 9
    Path("map.json").write_text('\ufeff{"car": 255, "tree": 7, "house": 7, "boat": 2, "background": 0}')
    assert values("--classes", "map.json") == {"house": 7, "tree": 7, "car": 255}
    assert tool.png("out/street.png").dtype == np.uint16
    assert "'sun' is not in map.json" in tool.records("out")[0]["warnings"][0]
    for value in (-1, 65535, 1.5):
        Path("map.json").write_text(json.dumps({"car": value}))
        assert "'car' has the value" in tool.run("masks", ANNOTATIONS, "out/", "--classes", "map.json", status=2).stderr


def test_raw_ids_refuse_a_used_class_zero(data):
    assert (
        "0 is background" in tool.run("masks", data / "coco/labelstudio_path.json", "--classes", "raw", status=2).stderr
    )
    tool.run("masks", data / "coco/roboflow_facade.json", "--classes", "raw")


def test_lvis_masks_are_named_after_coco_url(data):
    tool.run("masks", data / "coco/lvis_val_100.json")
    assert Path("masks/000000266409.png").exists()


def test_palette_holds_the_same_values_in_colour():
    plain = drawn(STACKED, categories="abc")[0]
    assert tool.differing(result("--palette")[0], plain) == 0
    assert Image.open("out/a.png").convert("RGB").getpixel((0, 0)) == (128, 0, 0)


def test_repeated_warnings_are_summed_up():
    write_coco("a.json", [[[1, 1, 5, 4]]] * 1000)
    lines = tool.run("masks", "a.json").stderr.splitlines()
    assert len(lines) == 5
    assert "997 more" in lines[3]


@pytest.mark.parametrize("preset", ["ultralytics", "yolox"])
def test_a_letterboxed_mask_lines_up_with_its_image(preset):
    tool.run("masks", ANNOTATIONS, "full/")
    tool.run("masks", ANNOTATIONS, "boxed/", "--letterbox", "640", "--preset", preset, "--pad-value", "200")
    tool.run(
        "letterbox", tool.SAMPLES / "pictures", "images/", "--preset", preset, "--dtype", "u8", "--channels", "rgb"
    )
    for record in tool.records("images"):
        name = Path(record["input"]).stem
        (left, top), (width, height) = record["offset"], record["resized"]
        full, boxed = tool.png(f"full/{name}.png"), tool.png(f"boxed/{name}.png")
        rows, columns = (
            (2 * np.arange(m) + 1) * n // (2 * m) for n, m in zip(full.shape, (height, width), strict=True)
        )
        margins = [(top, 640 - top - height), (left, 640 - left - width)]
        assert tool.differing(boxed, np.pad(full[np.ix_(rows, columns)], margins, constant_values=200)) == 0

        # The cars are the only blue things below the sky: no shift of the mask covers them better.
        red, green, blue = np.load(f"images/{name}.npy")[0].astype(int)
        cars = (blue - np.maximum(red, green) > 50) & (np.arange(640)[:, None] > top + 0.65 * height)
        misses = {(y, x): (np.roll(boxed == 3, (y, x), (0, 1)) != cars).sum() for y in (-3, 0, 3) for x in (-3, 0, 3)}
        assert min(misses, key=misses.get) == (0, 0)
        assert misses[0, 0] < 0.1 * cars.sum()


def test_targets_follow_the_file_or_the_boxes():
    far = [-500, -400, 900, 5, 5, 800]
    objects = [{"image_id": 2, "segmentation": [square(2, 10), far], "bbox": [2, 2, 8, 8]}, None, [square(4, 7)]]
    write_coco("a.json", objects, names=["a.jpg", "b.jpg"])
    tool.run("masks", "a.json", "--mode", "targets")
    own = np.load("a.npz")
    assert (own["annotation_index"].tolist(), own["boxes"].tolist()) == ([0, 2], [[2, 2, 10, 10], [4, 4, 7, 7]])

    boxes = [(3, [0, 0, 14, 9.5]), (1, [-40, -30, 20, 60]), (3, [5, 5, 5, 5])]
    Path("boxes.json").write_text(json.dumps([{"annotation_id": id_, "box": box} for id_, box in boxes]))
    tool.run("masks", "a.json", "out.npz", "--mode", "targets", "--boxes", "boxes.json", "--mask-size", "150")
    rings = {1: [square(2, 10), far], 3: [square(4, 7)]}
    want = np.stack([references.target(rings[id_], np.float32(box), 150, None) for id_, box in boxes])
    assert tool.differing(np.load("out.npz")["targets"], want) == 0
    assert [record["outputs"][0]["shape"][0] for record in tool.records("out.npz")] == [2, 1]

    Path("boxes.json").write_text('[{"annotation_id": 9, "box": [0, 0, 1, 1]}]')
    assert (
        "no annotation 9" in tool.run("masks", "a.json", "--mode", "targets", "--boxes", "boxes.json", status=1).stderr
    )


def test_targets_of_results_take_the_tight_box(data):
    results = data / "coco/coco_val2014_100_results_rle.json"
    tool.run("masks", results, "out.npz", "--mode", "targets")
    corners = references.coco_mask.toBbox([entry["segmentation"] for entry in json.loads(results.read_text())])
    corners[:, 2:] += corners[:, :2]
    assert tool.differing(np.load("out.npz")["boxes"], np.float32(corners)) == 0


def test_targets_of_a_failed_image_need_skip_failed():
    write_coco("a.json", [[square(0, 9)], {"image_id": 2, "segmentation": [square(0, 1e12)]}], names=["a.jpg", "b.jpg"])
    tool.run("masks", "a.json", "--mode", "targets", status=1)
    assert not Path("a.npz").exists()
    tool.run("masks", "a.json", "--mode", "targets", "--skip-failed", status=1)
    assert np.load("a.npz")["annotation_index"].tolist() == [0]


def test_objects_that_are_gone_lose_their_files():
    for count in (3, 1):
        write_coco("a.json", [[square(0, 5)]] * count)
        tool.run("masks", "a.json", "out/", "--mode", "objects")
    assert list(tool.contents("out/a")) == ["1.png"]


def test_likely_mistakes_warn():
    assert "boxes only" in drawn([{"segmentation": [], "bbox": [1, 1, 5, 5]}])[1]["warnings"][0]
    assert "no score" in drawn([[square(0, 5)]], "--min-score", "0.5")[1]["warnings"][0]


def test_a_crowd_may_be_marked_in_words():
    crowds = [{"iscrowd": mark, "segmentation": [square(0, 5)]} for mark in (True, "True", "1", 1.0, False, None)]
    assert drawn(crowds, "--crowd", "skip")[1]["skipped"] == 4


def test_faults_say_where_they_are():
    Path("a.json").write_text('{"images": [],\n "annotations": [{"id": 1 "image_id": 2}]}')
    assert "near line 2" in tool.run("masks", "a.json", status=1).stderr
    files = write_coco("a.json", [], categories=["cat"]), write_coco("b.json", [], categories=["bird"])
    assert "'cat' in a.json and 'bird' in b.json" in tool.run("masks", *files, "-o", "out", status=2).stderr


def test_keys_that_other_tools_also_use_are_passed_over():
    document = json.loads(Path(write_coco("a.json", [{"segmentation": [square(0, 9)], "annotator": 3}])).read_text())
    document["images"][0]["image_id"] = "IMG_0001"
    Path("a.json").write_text(json.dumps({**document, "shapes": []}))
    mask, record = result()
    assert (mask.sum(), record["warnings"]) == (81, [])


def test_a_list_of_rles_is_named():
    write_coco("a.json", [[{"size": [22, 22], "counts": [484]}]])
    assert "list of RLEs" in tool.run("masks", "a.json", status=1).stderr


def test_a_category_id_with_two_names_fails_only_its_file():
    document = json.loads(Path(write_coco("a.json", [[square(0, 9)]])).read_text())
    document["categories"].append({"id": 1, "name": "other"})
    Path("b.json").write_text(json.dumps(document))
    assert "b.json: category id 1 is both" in tool.run("masks", "a.json", "b.json", "-o", "out/", status=1).stderr
    assert tool.png("out/a.png").sum() == 81


@pytest.mark.parametrize("fault", ["images", "annotations"])
def test_a_files_warnings_outlive_its_first_image(fault):
    write_coco("a.json", [[square(0, 9)], {"image_id": 9}], names=["a.jpg", "b.jpg"])
    document = json.loads(Path("a.json").read_text())
    document[fault][0] |= {"width": None, "segmentation": "bad"}
    Path("a.json").write_text(json.dumps(document))
    tool.run("masks", "a.json", "out/", status=1)
    assert "does not list" in str([record["warnings"] for record in tool.records("out")])
    assert b"does not list" in tool.run("inspect", "a.json", status=1).stdout


def test_the_summary_counts_the_boxes_that_were_given():
    Path("boxes.json").write_text('[{"annotation_id": 1, "box": [0, 0, 5, 5]}]')
    write_coco("a.json", [[square(0, 9)]] * 3)
    assert ", 1 objects drawn" in tool.run("masks", "a.json", "--mode", "targets", "--boxes", "boxes.json").stderr
