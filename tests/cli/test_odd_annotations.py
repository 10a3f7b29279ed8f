"""Annotation files that are merged, mislabelled or drawn on another picture."""

import json
from pathlib import Path

import numpy as np
import pytest

from support import tool

IMAGE = {"id": 1, "file_name": "a.jpg", "width": 100, "height": 40}


def square(x=1, y=1, **more):
    """It covers four pixels."""
    return {"image_id": 1, "category_id": 1, "segmentation": [[x, y, x + 2, y, x + 2, y + 2, x, y + 2]], **more}


def write(annotations, images=(IMAGE,), classes=("p",), first_id=1):
    categories = [{"id": number, "name": name} for number, name in enumerate(classes, first_id)]
    Path("a.json").write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
    return "a.json"


def drawn(path="masks/a.png"):
    return np.count_nonzero(tool.png(path))


@pytest.mark.parametrize(("x", "y", "is_swapped"), [(1, 60, True), (200, 1, False), (-9, 1, False), (1, 40, True)])
def test_an_object_outside_its_image(x, y, is_swapped):
    write([square(), square(x, y)])
    message = tool.run("masks", "a.json", "--strict", status=1).stderr
    assert ("outside the image of 100x40" in message, "would fit 40x100" in message) == (True, is_swapped)
    assert json.loads(tool.run("inspect", "a.json", "--json").stdout)["outside"] == 1


@pytest.mark.parametrize(
    ("rings", "is_outside"),
    [
        ([[90, -20, 130, 20, 130, -20]], True),
        ([[-9, 1, -3, 1, -3, 5], [110, 1, 120, 1, 120, 5]], True),
        ([[1, 39.8, 3, 39.8, 3, 42, 1, 42]], True),
        ([[-9, -9, 300, -9, -9, 300]], False),
        ([[5, 5, 5.1, 5, 5, 5.1]], False),
    ],
)
def test_an_object_is_outside_by_its_pixels_and_not_by_its_box(rings, is_outside):
    assert ("outside the image" in tool.run("masks", write([square(segmentation=rings)])).stderr) == is_outside


@pytest.mark.parametrize(("bottom", "cause"), [(90, "would fit 40x100"), (41.5, None), (200, "a larger picture")])
def test_an_overhang_gets_a_hint_of_its_likely_cause(bottom, cause):
    write([square(segmentation=[[1, 1, 30, 1, 9, bottom]])])
    hints = tool.run("masks", "a.json", "--strict").stderr.splitlines()[:-1]
    assert [cause in hint for hint in hints] == [True] * bool(cause)


@pytest.mark.parametrize(("left", "right"), [(0.1, 0.9), (0.1, 1.0004), (-0.0004, 0.9)])
def test_normalised_coordinates_get_a_warning_even_if_they_overhang(left, right):
    write([square(segmentation=[[left, 0.1, right, 0.1, right, 0.9]])])
    assert "look normalised" in tool.run("masks", "a.json").stderr


@pytest.mark.parametrize(
    ("bbox", "level"),
    [([0, 0, 0, 0], "warning"), ([0.5, 0.5, 0.02, 0.05], "warning"), ([20, 50, 2, 2], "hint"), ([50, 20, 2, 2], None)],
)
def test_a_box_that_misses_its_object(bbox, level):
    write([square(50, 20, id=7, bbox=bbox)])
    said = tool.run("masks", "a.json", "own.npz", "--mode", "targets").stderr.splitlines()[:-1]
    assert np.load("own.npz")["targets"].sum() == (0 if level else 28 * 28)
    assert [line.startswith(f"tensorprep: {level}: ") and "blank" in line for line in said] == [True] * bool(level)
    for box, given_misses in [([50, 20, 52, 22], False), ([2000, 2000, 2100, 2100], True)]:
        Path("boxes.json").write_text(json.dumps([{"annotation_id": 7, "box": box}]))
        said = tool.run("masks", "a.json", "given.npz", "--mode", "targets", "--boxes", "boxes.json", "--strict").stderr
        assert ("blank: annotation 7" in said) == given_misses


def test_a_file_of_values_may_give_0_to_a_category_without_objects():
    Path("values.json").write_text('{"_background_": 0, "p": 15}')
    tool.run(
        "masks", write([square()], classes=("_background_", "p"), first_id=0), "--classes", "values.json", "--strict"
    )
    assert np.unique(tool.png("masks/a.png")).tolist() == [0, 15]
    assert "_background_" not in Path("masks/classes.json").read_text()


def test_files_may_disagree_on_a_class_that_is_not_shown():
    Path(write([square()], [{**IMAGE, "file_name": "b.jpg"}], classes=("q",))).rename("b.json")
    both = "masks", write([square()]), "b.json"
    tool.run(*both, "-o", "masks/", "--mode", "binary", "--strict")
    assert (drawn(), drawn("masks/b.png")) == (4, 4)
    for flags in ("--mode instance", "--mode binary --only-classes p"):
        assert "is 'p' in a.json and 'q' in b.json" in tool.run(*both, "-o", "other/", *flags.split(), status=2).stderr


@pytest.mark.parametrize("naming", ["file", "id"])
def test_files_whose_images_share_names_and_ids(naming):
    Path(write([square()])).rename("b.json")
    refusal = tool.run("masks", write([square()]), "b.json", "-o", "masks/", "--name-by", naming, status=2).stderr
    assert "an output folder of its own" in refusal


def test_shards_of_two_versions_of_a_file_are_not_merged():
    images = [{**IMAGE, "id": number, "file_name": f"{number}.jpg"} for number in range(1, 7)]
    tool.run("masks", write([square()], images), "--shard", "0/3")
    write([square(), square(9)], images)
    for shard in ("1/3", "2/3"):
        tool.run("masks", "a.json", "--shard", shard)
    assert "shards 0 and 1 read different versions of a.json" in tool.run("merge", "masks", status=1).stderr
    for shard in ("0/3", "1/3", "2/3"):
        tool.run("masks", "a.json", "--shard", shard, "--resume")
    tool.run("merge", "masks")
    assert drawn("masks/1.png") == 8


def test_a_misspelt_class_is_named_and_its_objects_are_summed_up():
    write([square(category_id=1 + number % 3) for number in range(20)], classes=("person", "car", "bus"))
    Path("values.json").write_text('{"background": 0, "persn": 1, "car": 2}')
    hint, warning, _ = tool.run("masks", "a.json", "--classes", "values.json").stderr.splitlines()
    assert hint == "tensorprep: hint: --classes values.json has names that match no category: 'persn'"
    assert warning.endswith("13 in all: 'person' (7), 'bus' (6)")
    assert len(tool.records("masks")[0]["warnings"]) == 13


def test_a_background_category_gets_a_hint():
    write([square()], classes=("_background_", "p"), first_id=0)
    assert "--classes raw" in tool.run("masks", "a.json", "--strict").stderr
    assert tool.png("masks/a.png").max() == 2
    assert "hint" not in tool.run("masks", "a.json", "raw/", "--classes", "raw").stderr
    write([square()], classes=("road", "p"), first_id=0)
    assert "hint" not in tool.run("masks", "a.json", "roads/").stderr


def test_an_image_that_is_listed_twice():
    assert "counts once" in tool.run("masks", write([square()], [IMAGE, IMAGE])).stderr
    assert (drawn(), len(tool.records("masks"))) == (4, 1)
    assert "used twice" in tool.run("masks", write([square()], [IMAGE, {**IMAGE, "width": 9}]), status=1).stderr


def test_images_that_share_a_name():
    write([square(image_id=27)], [IMAGE, {**IMAGE, "id": 27}])
    assert "ids 1 and 27, which --name-by id tells apart" in tool.run("masks", "a.json", status=2).stderr
    for shard in ("0/2", "1/2"):
        tool.run("masks", "a.json", "--name-by", "id", "--shard", shard, "--strict")
    tool.run("merge", "masks")
    assert "2 done before" in tool.run("masks", "a.json", "--name-by", "id", "--resume", "--strict").stderr
    assert (drawn("masks/1.png"), drawn("masks/27.png")) == (0, 4)
    assert tool.manifest("masks")[0]["settings"]["name-by"] == "id"
    tool.run("masks", "a.json", "stack.npy", "--name-by", "id", status=2)


@pytest.mark.parametrize("category", [None, 9])
@pytest.mark.parametrize(("mode", "path"), [("binary", "a.png"), ("instance", "a.png"), ("objects", "a/1.png")])
def test_a_class_is_needed_only_where_it_is_drawn(category, mode, path):
    write([square(category_id=category)])
    tool.run("masks", "a.json", "--mode", mode, "--strict")
    assert drawn(f"masks/{path}") == 4
    if mode != "binary":
        [instance] = tool.records("masks")[0]["instances"]
        assert (instance["category_id"], instance["class"]) == (category, None)
    assert "not among the categories" in tool.run("masks", "a.json", "classes/", status=1).stderr


@pytest.mark.parametrize(
    ("stranger", "flags"),
    [
        ({"image_id": 1, "category_id": 9, "bbox": [0, 0, 5, 5]}, []),
        (square(9, category_id=9, iscrowd=1), ["--crowd", "skip"]),
        (square(9, category_id=9), ["--only-classes", "p"]),
        (square(9, category_id=9, score=0.1), ["--min-score", "0.5"]),
    ],
)
def test_an_object_of_an_unknown_class_that_is_not_drawn(stranger, flags):
    tool.run("masks", write([square(score=1), stranger]), *flags, "--strict")
    assert (drawn(), tool.records("masks")[0]["skipped"]) == (4, 1)


def test_a_class_whose_name_has_a_space():
    write([square(), square(9, category_id=2), square(19, category_id=3)], classes=("car ", "bus", "van"))
    tool.run("masks", "a.json", "--only-classes", "car , bus")
    assert np.unique(tool.png("masks/a.png")).tolist() == [0, 1, 2]
    assert tool.manifest("masks")[0]["settings"]["only-classes"] == ["car ", "bus"]
    Path("a.toml").write_bytes(tool.run("masks", "--print-config", "--only-classes", "car , bus").stdout)
    assert "1 done before" in tool.run("masks", "a.json", "--config", "a.toml", "--resume").stderr
    assert "there is 'car '" in tool.run("masks", "a.json", "--only-classes", "car", status=2).stderr


@pytest.mark.parametrize(("names", "has_hint"), [(["b.jpg", "a.jpg"], True), (["a.jpg", "b/a.jpg"], False)])
def test_a_stack_out_of_name_order_says_how_to_pair_it(names, has_hint):
    tool.write_coco("a.json", [[[0, 0, 9, 0, 0, 9]]], names=names)
    assert ("--images" in tool.run("masks", "a.json", "stack.npy", "--strict").stderr) == has_hint
    assert [record["image"] for record in tool.records("stack.npy")] == names
    assert "hint" not in tool.run("masks", "a.json").stderr
