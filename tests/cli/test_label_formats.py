"""Each format of labels against its own tool's rule, and as people save it."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import containers, label_tools, tool
from support.label_tools import as_base64, box_and_area, shape, write_labelme, write_picture, write_yolo

SIZE = 40, 30
NAMES = ["__ignore__", "_background_", "cat", "dog"]
TRIANGLE = [[3.5, 2.2], [30.7, 8], [12, 27.9]]
ROWS = [[1, 0.1, 0.1, 0.93, 0.2, 0.5, 1.005], [0, 0.3, 0.3, 0.6, 0.3, 0.6, 0.6, 0.3, 0.6]]
YOLO = "labels", "out/", "--from", "yolo", "--images", "images", "--overwrite"


def legend(folder="out"):
    return json.loads(Path(folder, "classes.json").read_text())


def values(folder="out"):
    return {entry["name"]: entry["value"] for entry in legend(folder)["classes"]}


def assert_same(got, want):
    assert got.shape == want.shape
    assert np.count_nonzero(got != want) == 0


def test_labelmes_own_example(data):
    folder = data / "labels/labelme"
    names = (folder / "labels.txt").read_text().splitlines()
    flags = "--names", folder / "labels.txt", "--images", folder, "--strict"
    tool.run("masks", folder, "classes/", *flags)
    tool.run("masks", folder, "instances/", *flags, "--mode", "instance")
    for stem, pixels_apart in [("2011_000006", 1), ("2011_000025", 0)]:
        shapes = json.loads((folder / f"{stem}.json").read_text())["shapes"]
        classes, instances = label_tools.labelme_masks(shapes, (500, 375), names)
        assert_same(tool.png(f"classes/{stem}.png"), classes.astype(np.uint8))
        assert_same(tool.png(f"instances/{stem}.png"), np.where(classes == -1, 65535, instances))
        # labelme made these with an older Pillow.
        assert (
            tool.differing(tool.png(f"classes/{stem}.png"), tool.png(data / f"labels/voc/{stem}.png")) == pixels_apart
        )


def every_type_of_shape():
    patch = as_base64(Image.fromarray(np.random.default_rng(0).integers(0, 2, (7, 9), np.uint8)))
    return [
        shape("cat", TRIANGLE, group=1),
        shape("dog", [[33.5, 20.2], [20, 4]], "rectangle"),
        shape("cat", [[20, 10], [24.5, 13]], "circle", group=1),
        shape("dog", [[-3, 29], [18.2, 14]], "line"),
        shape("dog", [[30, 2], [36, 20], [20, 28], [39, 29]], "linestrip", group=1),
        shape("__ignore__", [[5.5, 5]], "point"),
        shape("_background_", [[10, 9], [14, 11], [12, 15], [8, 13]], "oriented_rectangle"),
        shape("cat", [[-2, 20], [5, 25]], "mask", mask=patch),
        shape("dog", [[34.5, 0.4], [42.1, 6]], "mask", mask=patch),
        {"label": "cat", "points": [[0, 0], [6, 0], [0, 4]], "group_id": 1.0},
    ]


def test_every_type_of_labelme_shape_in_every_mode():
    shapes = every_type_of_shape()
    write_labelme("a.json", shapes)
    classes, instances = label_tools.labelme_masks(shapes, SIZE, NAMES)
    for mode, want in [
        ("semantic", classes.astype(np.uint8)),
        ("binary", (classes > 0) * 255),
        ("instance", np.select([classes == -1, classes == 0], [65535, 0], instances)),
    ]:
        tool.run("masks", "a.json", f"{mode}/", "--mode", mode, "--strict")
        assert_same(tool.png(f"{mode}/a.png"), want)
    assert values("semantic") == {"__ignore__": "ignore", "_background_": 0, "cat": 1, "dog": 2}

    objects = [
        np.any([label_tools.labelme_pixels(shapes[n], SIZE) for n in group], 0)
        for group in ([0, 2, 9], [1], [3], [4], [7], [8])
    ]
    tool.run("masks", "a.json", "objects/", "--mode", "objects")
    tool.run("masks", "a.json", "targets.npz", "--mode", "targets")
    for number, pixels in enumerate(objects, 1):
        assert_same(tool.png(f"objects/a/{number}.png"), pixels * 255)
    for output in ("instance", "objects", "targets.npz"):
        listed = [entry for entry in tool.records(output)[0]["instances"] if entry["value"] in (1, 2)]
        assert [(entry["box"], entry["area"]) for entry in listed] == list(map(box_and_area, objects))
        assert [entry["class"] for entry in listed] == ["cat", "dog", "dog", "dog", "cat", "dog"]
    assert np.load("targets.npz")["targets"][1].all()  # The rectangle fills its box.


def test_the_shapes_of_one_group_do_not_contest_each_other():
    shapes = [shape("cat", [[2, 2], [12, 12]], "rectangle", 0), shape("cat", TRIANGLE, group=0)]
    tool.run("masks", write_labelme("a.json", shapes), "out/", "--overlap", "ignore")
    assert_same(tool.png("out/a.png"), label_tools.labelme_masks(shapes, SIZE, NAMES)[0])


@pytest.mark.parametrize(
    "save",
    [
        lambda document: (
            b"\xef\xbb\xbf" + json.dumps(document, indent="\t").replace("\n", "\r\n").encode() + b"\r\n\r\n"
        ),
        lambda document: json.dumps(
            document | {"imageData": as_base64(Image.new("RGB", SIZE))}, sort_keys=True
        ).encode(),
        lambda document: (
            json.dumps({"shapes": document["shapes"], "imageData": as_base64(Image.new("RGB", SIZE), "JPEG")})
            .replace("/", "\\/")
            .encode()
        ),
    ],
    ids=["windows", "embedded picture", "size only in the picture"],
)
def test_labelme_files_as_saved(save):
    document = json.loads(Path(write_labelme("a.json", every_type_of_shape())).read_text())
    Path("labels").mkdir()
    Path("labels/a.JSON").write_bytes(save(document))
    Path("names.txt").write_bytes(b"\xef\xbb\xbf__ignore__\r\n_background_ \r\n\r\ncat\r\ndog")
    tool.run("masks", "labels", "out/", "--names", "names.txt", "--strict")
    assert_same(tool.png("out/a.png"), label_tools.labelme_masks(document["shapes"], SIZE, NAMES)[0].astype(np.uint8))


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (shape("cow", TRIANGLE), "shape 2: its class, 'cow', is not among the names"),
        (shape("cat", TRIANGLE[:2]), "shape 2: it has 2 points, and the type polygon needs 3 or more"),
        (shape("cat", TRIANGLE, "points"), "shape 2: its shape_type: 'points' is not one of polygon"),
        (shape("cat", [[1, 2], [3, "x"], [4, 5]]), "shape 2: its polygon has 'x' for a coordinate"),
        (shape("cat", [[0, 0], [9, 9]], "mask", mask="AAAA"), "shape 2: its mask:"),
        (
            shape("cat", [[0, 0], [9, 9]], "mask", mask=as_base64(Image.new("L", (3, 3)))),
            "3x3, and its corners span 10x10",
        ),
        (shape("cat", [[0, 0], [3e6, 0]], "circle"), "shape 2: a circle or an ellipse is 6000000 pixels across"),
        ({"points": TRIANGLE}, "shape 2 has no label"),
    ],
)
def test_a_bad_shape_fails_only_its_image(entry, cause):
    write_labelme("labels/bad.json", [shape("cat", TRIANGLE), entry])
    write_labelme("labels/good.json", [shape("cat", TRIANGLE)])
    Path("names.txt").write_text("cat\n")
    said = tool.run("masks", "labels", "out/", "--names", "names.txt", "--mode", "binary", status=1).stderr
    assert "labels/bad.json" in said
    assert cause in said
    assert [path.name for path in Path("out").glob("*.png")] == ["good.png"]


def test_a_shape_outside_its_image_gets_a_warning():
    shapes = [shape("cat", [[50, 50], [60, 60]], "rectangle"), shape("cat", [[50, 50], [60, 60], [50, 60]])]
    said = tool.run("masks", write_labelme("a.json", shapes), "out/").stderr
    assert "shape 1 covers no pixel" in said
    assert "wholly outside the image of 40x30: shape 2" in said


def test_a_printed_config_keeps_the_labels_own_order():
    shapes = [shape("dog", [[5, 5], [9, 9]], "rectangle"), shape("cat", [[0, 0], [20, 20]], "rectangle")]
    write_labelme("a.json", shapes)
    Path("run.toml").write_bytes(tool.run("masks", "a.json", "--print-config").stdout)
    tool.run("masks", "a.json", "out/", "--config", "run.toml")
    assert set(np.unique(tool.png("out/a.png"))) == {0, 1}
    tool.run("masks", "a.json", "other/", "--overlap", "smallest")
    assert set(np.unique(tool.png("other/a.png"))) == {0, 1, 2}


def test_a_run_has_one_format():
    write_labelme("labels/b.json", [shape("cat", TRIANGLE)])
    tool.write_coco("labels/export.json", [[[1, 1, 9, 1, 9, 9]]])
    assert (
        "it is a labelme file, and another input is a COCO file" in tool.run("masks", "labels", "out/", status=1).stderr
    )
    assert "no list of shapes" in tool.run("masks", "labels", "other/", "--from", "labelme", status=1).stderr
    assert [path.name for folder in ("out", "other") for path in Path(folder).glob("*.png")] == ["a.png", "b.png"]


def test_cityscapes():
    random = np.random.default_rng(1)
    labels = ["sky", "road", "cargroup", "polegroup", "person", "license plate", "building", "unlabeled"]
    objects = [{"label": label, "polygon": random.integers(-5, 45, (5, 2)).tolist()} for label in labels]
    objects[6]["deleted"] = 1
    document = {"imgHeight": 30, "imgWidth": 40, "objects": objects}
    Path("gtFine/ulm").mkdir(parents=True)
    Path("gtFine/ulm/ulm_1_2_gtFine_polygons.json").write_text(json.dumps(document, indent=4))
    write_picture("left/ulm/ulm_1_2_leftImg8bit.png", SIZE)
    want = np.array(label_tools.cityscapes_mask(document))
    assert {18, 26} <= set(np.unique(want))
    tool.run("masks", "gtFine", "out/", "--images", "left", "--strict")
    assert_same(tool.png("out/ulm/ulm_1_2_leftImg8bit.png"), want)

    train_ids = {"road": 0, "sky": 10, "person": 11, "car": 13, "polegroup": 255}
    Path("train.json").write_text(json.dumps(train_ids | {"license plate": -1}))
    tool.run("masks", "gtFine", "train.npy", "--classes", "train.json", "--background", "255", "--strict")
    table = np.full(256, 255, np.uint8)
    table[[label_tools.CITYSCAPES_IDS[name] for name in train_ids]] = list(train_ids.values())
    assert tool.differing(np.load("train.npy")[0], table[want]) == 0

    objects[0]["label"] = "ufo"
    Path("odd.json").write_text(json.dumps(document))
    assert (
        "object 1: its class, 'ufo', is not one of Cityscapes'"
        in tool.run("masks", "odd.json", "odd/", status=1).stderr
    )


def test_real_yolo_files(data):
    files = sorted((data / "coco/yolo_seg").glob("0*.txt"))
    for file in files:
        write_picture(f"images/{file.stem}.jpg", (644, 483))
    tool.run("masks", data / "coco/yolo_seg", *YOLO[1:], "--strict")
    assert values() == {"Chair": 1, "Painting": 2, "Plant": 3, "Sofa": 4, "Table": 5}
    for file in files:
        assert_same(tool.png(f"out/{file.stem}.png"), label_tools.yolo_mask(file.read_text(), (644, 483)))


@pytest.fixture
def yolo_text():
    write_picture("images/a.jpg", SIZE)
    write_yolo("labels/a.txt", ROWS)
    return Path("labels/a.txt").read_text()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n \n" + text.replace(" ", "\t").replace("\n", " \n\n").rstrip(),
        lambda text: text.replace("1 0.1 ", "1.0  1e-1 "),
        lambda text: text + "3 0.5 0.5 0.2 0.2\n",
    ],
    ids=["windows", "tabs and blank lines", "other spellings", "a box"],
)
def test_yolo_files_as_saved(yolo_text, save):
    Path("labels/a.txt").unlink()
    Path("labels/a.TXT").write_text(save(yolo_text), newline="")
    for name, text in [("empty", ""), ("blank", "\ufeff\r\n"), ("missing", None)]:
        write_picture(f"images/{name}.png", (5, 6))
        if text is not None:
            Path(f"labels/{name}.txt").write_text(text)
    tool.run("masks", *YOLO, "--strict")
    assert_same(tool.png("out/a.png"), label_tools.yolo_mask(yolo_text, SIZE))
    assert [tool.png(f"out/{name}.png").tolist() for name in ("empty", "blank", "missing")] == [[[0] * 5] * 6] * 3
    assert tool.records("out")[0]["skipped"] == ("0.2 0.2" in save(yolo_text))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("cat 0.1 0.1 0.5 0.1 0.5 0.5", "its class, 'cat', is not a whole number"),
        ("0,0.1,0.1,0.5,0.1,0.5,0.5", "is not a whole number"),
        ("0 0,1 0,1 0,5 0,1 0,5 0,5", "it has '0,1' for a coordinate"),
        ("0 10 10 30 10 30 20", "it has the coordinate 10, and YOLO's are shares"),
        ("0 0.1 0.1 0.5 nan 0.5 0.5", "it has the coordinate nan"),
        ("0 0.1 0.1 0.5 0.1 0.5 0.5 0.87", "if the last is a confidence"),
        ("0 0.1 0.1", "neither a box nor a polygon"),
        ("2 0.1 0.1 0.5 0.1 0.5 0.5", "its class, '2', is not among the names"),
    ],
)
def test_a_bad_yolo_row_names_its_file_and_line(yolo_text, row, cause):
    write_picture("images/b.jpg", SIZE)
    Path("labels/b.txt").write_text(f"{yolo_text}\n{row}\n")
    Path("labels/classes.txt").write_text("cat\ndog\n")
    said = tool.run("masks", *YOLO, status=1).stderr
    assert "labels/b.txt: b.jpg: line 4: " in said
    assert cause in said
    assert [path.name for path in Path("out").glob("*.png")] == ["a.png"]


@pytest.mark.parametrize(
    "names", ["names: [cat, dog]", "\ufeffpath: ../set\r\nnames:\r\n  1: dog # barks\r\n  0: 'cat'\r\n"]
)
def test_yolo_names_and_modes(yolo_text, names):
    Path("data.yaml").write_text(names)
    tool.run("masks", *YOLO, "--names", "data.yaml", "--mode", "instance")
    assert values() == {"cat": 1, "dog": 2}
    listed = [(entry["value"], entry["box"], entry["area"]) for entry in tool.records("out")[0]["instances"]]
    assert listed == [(value, *box_and_area(pixels)) for value, pixels in label_tools.yolo_objects(yolo_text, SIZE)]
    tool.run("masks", *YOLO, "--classes", "raw", "--background", "255")
    assert_same(tool.png("out/a.png"), label_tools.yolo_mask(yolo_text, SIZE) - np.uint8(1))
    tool.run("masks", "labels/a.txt", "targets.npz", "--images", "images", "--mode", "targets")
    assert np.load("targets.npz")["boxes"][1].tolist() == pytest.approx([12, 9, 24, 18])


def test_names_among_the_labels(yolo_text):
    Path("labels/classes.txt").write_text("7\n3\n")
    containers.write_tar("labels.tar", tool.contents("labels"))
    for labels in ("labels", "labels.tar"):
        tool.run("masks", labels, *YOLO[1:], "--strict")
        assert values() == {"7": 1, "3": 2}
    write_yolo("labels/more/classes.txt", [[3], [7]])
    assert "name different classes" in tool.run("masks", *YOLO, status=2).stderr


def test_what_yolo_needs_is_said(yolo_text):
    assert "for YOLO's labels give --from yolo" in tool.run("masks", "labels", "out/", status=1).stderr
    assert "give those with --images" in tool.run("masks", "labels/a.txt", "out/", status=2).stderr
    for flag in (["--crowd", "skip"], ["--panoptic-dir", "."], ["--nearest", "pillow"], ["--name-by", "id"]):
        assert f"{flag[0]} has no effect" in tool.run("masks", *YOLO, *flag, status=2).stderr
    assert "give it as --names" in tool.run("masks", tool.SAMPLES / "yolo/data.yaml", "out/", status=1).stderr
    Path("gap.yaml").write_text("names: {0: cat, 2: dog}")
    assert "none has the number 1" in tool.run("masks", *YOLO, "--names", "gap.yaml", status=2).stderr
    write_yolo("labels/a.txt", [[0, 0.5, 0.5, 0.2, 0.2]])
    assert "every row of this file is a box" in tool.run("masks", *YOLO).stderr


def test_the_panoptic_sample(data):
    path = data / "labels/panoptic/panoptic_examples.json"
    document = json.loads(path.read_text())
    ids = sorted(entry["id"] for entry in document["categories"])
    tool.run("masks", path, "out/", "--strict")
    tool.run("masks", "-", "raw/", "--classes", "raw", "--panoptic-dir", path.with_suffix(""), input=path.read_bytes())
    tool.run("masks", path, "instances/", "--mode", "instance")
    for annotation, record in zip(document["annotations"], tool.records("instances"), strict=True):
        for folder, table in [("out", {id_: n for n, id_ in enumerate(ids, 1)}), ("raw", {id_: id_ for id_ in ids})]:
            want = label_tools.panoptic_mask(annotation, path.with_suffix(""), table)
            assert tool.differing(tool.png(Path(folder, annotation["file_name"])), want) == 0
        stated = [(entry["id"], entry["area"], entry["bbox"][:2]) for entry in annotation["segments_info"]]
        assert [(entry["annotation_id"], entry["area"], entry["box"][:2]) for entry in record["instances"]] == stated


def test_panoptic_faults():
    segments = [{"id": 1 + 2 * 256 + 3 * 65536, "category_id": 5}, {"id": 9, "category_id": 5}]
    document = {
        "images": [{"id": n, "file_name": f"{n}.jpg", "width": 3, "height": 1} for n in (1, 2, 3)],
        "annotations": [{"image_id": n, "file_name": f"{n}.png", "segments_info": segments} for n in (1, 2, 3)],
        "categories": [{"id": 5, "name": "cat"}],
    }
    Path("set.json").write_text(json.dumps(document))
    Path("set").mkdir()
    Image.fromarray(np.uint8([[[0, 0, 0], [1, 2, 3], [7, 0, 0]]])).save("set/1.png")
    Image.new("RGB", (4, 4)).save("set/2.png")
    tool.run("masks", "set.json", "out/", status=1)
    first, second, third = tool.records("out")
    assert tool.png("out/1.png").tolist() == [[0, 1, 0]]
    assert ["segment 9" in first["warnings"][0], "such as 7" in first["warnings"][1]] == [True, True]
    assert "set/2.png: it is 4x4, and its image is 3x1" in second["error"]
    assert "set/3.png" in third["error"]
    assert "would replace the input" in tool.run("masks", "set.json", "set/", "--overwrite", status=2).stderr


def stored_values(highest, shape=(23, 37)):
    random = np.random.default_rng(2)
    blocks = random.integers(0, highest + 1, (6, 6)).repeat(4, 0).repeat(7, 1)[: shape[0], : shape[1]]
    return np.where(random.random(shape) < 0.1, random.choice([0, 1, highest], shape), blocks)


@pytest.mark.parametrize("kind", ["L", "P", "P4", "1", "I;16", "LA", "RGB", "RGBA"])
def test_a_label_png_keeps_its_stored_values(kind):
    want = stored_values({"P4": 15, "1": 1, "I;16": 65535}.get(kind, 255)).astype(
        np.uint16 if kind == "I;16" else np.uint8
    )
    picture = Image.fromarray(want.astype(bool) if kind == "1" else want)
    if kind.startswith("P"):
        picture.putpalette(np.random.default_rng(3).integers(0, 256, 48 if kind == "P4" else 768).tolist())
    (picture.convert(kind) if kind in ("LA", "RGB", "RGBA") else picture).save("a.png")
    tool.run("masks", "a.png", "out/", "--strict")
    assert tool.differing(tool.png("out/a.png"), want) == 0


def test_label_pngs_under_a_class_map_and_in_other_modes():
    stored = np.uint8([[0, 1, 2], [3, 255, 3]])
    Path("labels").mkdir()
    Image.fromarray(stored).save("labels/a.png")

    def mask(*flags, table=None):
        Path("map.json").write_text(json.dumps(table))
        flags += ("--classes", "map.json") if table else ()
        tool.run("masks", "labels", "out/", "--from", "png", "--overwrite", *flags)
        return tool.png("out/a.png").tolist(), tool.records("out")[0]["warnings"]

    assert mask(table={"1": 0, "2": "ignore", "3": 1}) == ([[0, 0, 255], [1, 255, 1]], [])
    assert mask("--background", "255", table={"0": 255, "1": 0, "2": 1, "3": 2}) == ([[255, 0, 1], [2, 255, 2]], [])
    assert (legend()["bits"], legend()["background"], legend()["ignore"]) == (8, 255, 255)
    assert mask(table={"1": 300, "2": 1, "3": 1})[0] == [[0, 300, 1], [1, 65535, 1]]
    pixels, warnings = mask(table={"255": 1, "1": 2, "2": 2})
    assert pixels == [[0, 2, 2], [0, 1, 0]]
    assert ["class '3' is not in map.json" in text for text in warnings] == [True]
    assert mask("--mode", "binary")[0] == [[0, 255, 255], [255, 0, 255]]
    assert mask("--mode", "instance", "--only-classes", "1,3")[0] == [[0, 1, 0], [2, 65535, 2]]
    tool.run("masks", "labels/a.png", "targets.npz", "--mode", "targets")
    assert np.load("targets.npz")["boxes"].tolist() == [[1, 0, 2, 1], [2, 0, 3, 1], [0, 1, 3, 2]]
    Path("names.txt").write_text("_background_\ncat\ndog\n")
    said = tool.run("masks", "labels/a.png", "named/", "--names", "names.txt", status=1).stderr
    assert "value 3: its class, '3', is not among the names" in said
    assert "would replace the input" in tool.run("masks", "labels/a.png", "labels/", "--overwrite", status=2).stderr


def test_255_is_ignore_only_in_a_file_of_8_bits():
    Image.fromarray(np.uint8([[1, 255]])).save("narrow.png")
    Image.fromarray(np.uint16([[255, 65535]])).save("wide.png")
    Path("map.json").write_text('{"1": 1, "255": 3}')
    for flags, want in [([], [[1, 65535], [255, 65535]]), (["--classes", "map.json"], [[1, 3], [3, 255]])]:
        tool.run("masks", "narrow.png", "wide.png", "-o", "out.npy", *flags)
        assert np.load("out.npy")[:, 0].tolist() == want


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_flat_png_is_unfiltered_exactly(mode):
    """Such a file takes a path of its own, which passes over the stretches that repeat the row above."""
    rows, columns = np.mgrid[:300, :501]
    want = np.uint8(
        ((rows + columns) // 170 + 3 * (np.hypot(rows - 150, columns - 20) < 90) + 7 * (rows > 2 * columns)) * 21
    )
    Image.fromarray(want).convert(mode).save("a.png")
    assert Path("a.png").stat().st_size * 20 < want.size
    tool.run("masks", "a.png", "out.npy")
    assert tool.differing(np.load("out.npy")[0], want) == 0


def test_colours_are_not_taken_for_labels():
    Image.new("RGB", (4, 4), (128, 0, 0)).save("a.png")
    assert "its pixels are colours, such as 128,0,0" in tool.run("masks", "a.png", "out/", status=1).stderr
    Image.new("L", (4, 4), 255).save("b.png")
    assert '{"255": 1}' in tool.run("masks", "b.png", "out/").stderr


def test_coco_classes_may_mean_background_or_ignore():
    squares = [[[n, n, 20, n, 20, 20, n, 20]] for n in (2, 6, 10)]
    entries = [{"segmentation": ring, "category_id": n} for n, ring in enumerate(squares, 1)]
    tool.write_coco("a.json", entries, categories=("wall", "hole", "blur"))
    Path("map.json").write_text('{"wall": 7, "hole": 0, "blur": "ignore"}')
    tool.run("masks", "a.json", "out/", "--classes", "map.json", "--strict")
    assert tool.png("out/a.png").diagonal()[[0, 3, 7, 11]].tolist() == [0, 7, 0, 255]
    assert values() == {"wall": 7, "hole": 0, "blur": "ignore"}
    tool.run("masks", "a.json", "again/", "--classes", "out/classes.json", "--strict")
    assert tool.differing(tool.png("again/a.png"), tool.png("out/a.png")) == 0

    tool.run("masks", "a.json", "zero/", "--classes", "map.json", "--background", "255", "--letterbox", "22x24")
    assert tool.png("zero/a.png")[[0, 1, 4, 8, 12], [0, 0, 3, 7, 11]].tolist() == [255, 255, 7, 0, 255]
    said = tool.run("masks", "a.json", "lost/", "--classes", "zero/classes.json", status=2).stderr
    assert "its values go with --background 255" in said
    assert (
        "also the value of the class 'hole'"
        in tool.run("masks", "a.json", "lost/", "--background", "2", status=2).stderr
    )
