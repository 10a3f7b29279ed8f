"""`preview --over`: masks laid over their pictures."""

import itertools
import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from support import tool

GREY = 100
TINT = 0.45


def over(mask, picture, *flags):
    assert tool.run("preview", mask, "overlay.png", "--over", picture, *flags).stderr == ""
    return tool.png("overlay.png")


def refusal(mask, picture, *flags, status):
    message = tool.run("preview", mask, "refused.png", "--over", picture, *flags, status=status).stderr
    assert not Path("refused.png").exists()
    return message


def save(path, values, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(path, **options)


def grey(width, height, level=GREY):
    return np.full((height, width, 3), level, np.uint8)


def box(left, top, right, bottom):
    return [[left, top, right, top, right, bottom, left, bottom]]


def area(width, height, *boxes):
    inside = np.zeros((height, width), bool)
    for left, top, right, bottom in boxes:
        inside[top:bottom, left:right] = True
    return inside


def coloured(picture):
    return picture.max(2) != picture.min(2)


def swatches(drawing, width):
    """The colours of the legend beside a picture of this width, from the top down."""
    legend = drawing[:, width:]
    return list(dict.fromkeys(map(tuple, legend[coloured(legend)].tolist())))


def lettering(drawing, width):
    return (drawing[:, width:].max(2) == 0).tolist()


def rotated_by_exif(path, width, height):
    exif = Image.Exif()
    exif[0x112] = 6
    save(path, grey(width, height), exif=exif)


@pytest.fixture
def data_set():
    """Two grey pictures of 80x40. The labels list b before a."""
    save("pictures/a.png", grey(80, 40))
    save("pictures/b.png", grey(80, 40, 60))
    objects = [
        {"segmentation": box(8, 8, 32, 24), "image_id": 2},
        {"segmentation": box(32, 8, 48, 24), "image_id": 2},
        {"segmentation": box(56, 16, 72, 32), "image_id": 2, "category_id": 2},
        {"segmentation": box(8, 16, 24, 32), "category_id": 2},
    ]
    tool.write_coco("labels.json", objects, (80, 40), ("cat", "dog"), ("b.png", "a.png"))
    return area(80, 40, (8, 8, 48, 24), (56, 16, 72, 32))


def test_classes_are_tinted_and_outlined_and_ignore_is_hatched():
    picture = np.random.default_rng(1).integers(0, 256, (40, 60, 3), np.uint8)
    mask = np.zeros((40, 60), np.uint8)
    mask[5:25, 5:25], mask[5:25, 25:45], mask[30:] = 7, 8, 255
    save("picture.png", picture)
    save("mask.png", mask)
    drawing = over("mask.png", "picture.png")
    shown = drawing[:40, :60]
    assert (shown[mask == 0] == picture[mask == 0]).all()
    for left, colour in zip((5, 25), swatches(drawing, 60), strict=True):
        outline = area(60, 40, (left, 5, left + 20, 25)) & ~area(60, 40, (left + 1, 6, left + 19, 24))
        assert (shown[outline] == colour).all()
        inside = area(60, 40, (left + 2, 7, left + 18, 23))
        assert np.abs(shown[inside] - (TINT * np.array(colour) + (1 - TINT) * picture[inside])).max() < 0.51
    is_light, is_dark = shown[30:].min(2) > 170, shown[30:].max(2) < 85
    assert (is_light | is_dark).all()
    assert is_light.mean() == pytest.approx(0.5, abs=0.05)


def test_every_kind_of_file_shows_its_stored_values():
    mask = np.uint8(area(30, 20, (2, 2, 12, 12))) + 2 * np.uint8(area(30, 20, (15, 2, 25, 12)))
    save("picture.png", grey(30, 20))
    save("grey.png", mask)
    save("deep.png", mask.astype(np.uint16))
    indexed = Image.fromarray(mask)
    indexed.putpalette([9, 9, 9] * 3)
    indexed.save("palette.png")
    np.save("long.npy", mask.astype(np.int64))
    np.save("stack.npy", np.stack([0 * mask, 0 * mask, mask]))
    mask.tofile("bare.bin")
    want = over("grey.png", "picture.png")
    assert (coloured(want[:20, :30]) == (mask != 0)).all()
    for name in ("deep.png", "palette.png", "long.npy", "stack.npy --index 2", "bare.bin --dtype u8 --shape 20x30"):
        name, *flags = name.split()
        assert tool.differing(over(name, "picture.png", *flags), want) == 0


@pytest.mark.parametrize("values", [range(1, 13), range(256, 3073, 256)])
def test_colours_can_be_told_apart(values):
    save("mask.png", np.uint16([values] * 8).repeat(8, 1))
    save("picture.png", grey(96, 8))
    colours = cv2.cvtColor(np.float32([swatches(over("mask.png", "picture.png"), 96)]) / 255, cv2.COLOR_RGB2Lab)[0]
    assert len(colours) == 12
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(colours, 2)) > 25


def test_a_legend_of_thousands_of_values_stays_small():
    save("mask.png", np.arange(3000, dtype=np.uint16).reshape(50, 60))
    save("picture.png", grey(60, 50))
    assert len(swatches(over("mask.png", "picture.png"), 60)) == 120


def test_a_class_keeps_its_colour_throughout_a_sheet(data_set):
    tool.run("masks", "labels.json", "masks/")
    sheet = over("masks", "pictures")
    cat, dog = swatches(sheet, 2 * 80 + 4)
    assert (coloured(sheet[:40, :80]) == data_set).all()
    assert [tuple(sheet[y, x]) for x, y in ((8, 8), (56, 16), (84 + 8, 16))] == [cat, dog, dog]
    assert (sheet[0, 0, 0], sheet[0, 84, 0]) == (GREY, 60)
    first_name, second_name = (sheet[44:, left : left + 80] == 0 for left in (0, 84))
    assert first_name.any()
    assert (first_name != second_name).any()


@pytest.mark.parametrize(
    "output",
    ["masks.npy", "masks.tar", "masks/ --mode instance", "masks.npy --mode instance", "masks/ --mode objects"],
)
def test_every_output_has_the_legend_of_its_classes(data_set, output):
    tool.run("masks", "labels.json", "plain/")
    want = over("plain/a.png", "pictures")
    tool.run("masks", "labels.json", *output.split())
    drawing = over(output.split()[0], "pictures/a.png")
    assert tool.differing(drawing[:, 80:], want[:, 80:]) == 0
    assert (coloured(drawing[:40, :80]) == data_set).all()
    # The two cats touch, and only masks of objects have an outline between them.
    assert (tuple(drawing[16, 32]) == swatches(want, 80)[0]) == ("--mode" in output)


def test_any_name_can_be_written():
    save("a.png", grey(22, 22))

    def drawn(name):
        tool.write_coco("labels.json", [box(2, 2, 9, 9)], categories=[name])
        tool.run("masks", "labels.json", "masks/", "--overwrite")
        said = tool.run("preview", "masks/a.png", "overlay.png", "--over", "a.png").stderr
        return lettering(tool.png("overlay.png"), 22), said

    assert drawn("café") == drawn("cafe") != drawn("cake")
    written, said = drawn("猫\n🐈")
    assert written == drawn("???")[0]
    assert "1 猫" in said
    assert np.shape(drawn("".join(map(chr, range(32, 127))) * 1000)[0])[1] < 500


@pytest.mark.parametrize(
    "flags",
    [
        "--letterbox 160",
        "--letterbox 20",
        "--letterbox 160 --mode objects",
        "--size 40x80",
        "--tile 32",
        "--tile 32 --format npy",
    ],
)
def test_a_placed_mask_goes_back_on_the_original(data_set, flags):
    tool.run("masks", "labels.json", "masks/", *flags.split())
    shown = over("masks", "pictures/a.png")[:40, :80]
    assert (coloured(shown) == data_set).all()
    assert (shown[~data_set] == GREY).all()


def test_what_a_crop_leaves_out_is_darkened(data_set):
    tool.run("masks", "labels.json", "masks/", "--crop", "40x20")
    shown = over("masks/a.png", "pictures")[:40, :80]
    kept = area(80, 40, (20, 10, 60, 30))
    assert (coloured(shown) == (data_set & kept)).all()
    assert (shown[~kept] < GREY / 2).all()
    assert (shown[kept & ~data_set] == GREY).all()


def test_a_flipped_mask_is_flipped_back(data_set):
    tool.run("masks", "labels.json", "masks/")
    save("masks/a.png", tool.png("masks/a.png")[:, ::-1])
    header, records = tool.manifest("masks")
    for record in records:
        record["regions"] = [{"box": [0, 0, 80, 40], "flip": True, "to_source": [-1, 0, 80, 0, 1, 0, 0, 0, 1]}]
    lines = (json.dumps(line, separators=(",", ":")) + "\n" for line in (header, *records))
    Path("masks/manifest.jsonl").write_text("".join(lines))
    assert (coloured(over("masks/a.png", "pictures")[:40, :80]) == data_set).all()


@pytest.mark.parametrize("masks", ["masks.npy --letterbox 80", "masks.npy --letterbox 20", "masks/"])
@pytest.mark.parametrize("tensors", ["images.npy", "images/"])
def test_masks_lie_over_the_tensors_that_a_model_gets(data_set, masks, tensors):
    tool.run("letterbox", "pictures", tensors, "--size", "80", "--mean", "0.5,0.4,0.3", "--channels", "bgr")
    tool.run("masks", "labels.json", *masks.split(), "--images", "pictures")
    shown = over(masks.split()[0], tensors, "--index", "1")[:80, :80]
    dog = area(80, 80, (8, 36, 24, 52))
    assert (coloured(shown) == dog).all()
    assert (shown[20:60][~dog[20:60]] == 60).all()


def test_stacks_that_do_not_match_are_shown_as_they_are_with_a_warning(data_set):
    tool.run("letterbox", "pictures", "images.npy", "--size", "80")
    tool.run("masks", "labels.json", "shuffled.npy", "--letterbox", "80")
    said = tool.run("preview", "shuffled.npy", "overlay.png", "--over", "images.npy", "--index", "0").stderr
    assert "the mask is that of b.png, but the picture is pictures/a.png" in said
    shown = tool.png("overlay.png")[:80, :80]
    assert (coloured(shown) == area(80, 80, (8, 36, 24, 52))).all()
    assert shown[20, 0, 0] == GREY
    tool.run("masks", "labels.json", "stretched.npy", "--size", "80x80", "--images", "pictures")
    assert "do not line up" in tool.run("preview", "stretched.npy", "overlay.png", "--over", "images.npy").stderr
    np.save("three.npy", np.zeros((3, 80, 80), np.uint8))
    assert "three.npy holds 3 masks, but images.npy holds 2 pictures" in refusal("three.npy", "images.npy", status=1)


def test_pictures_are_paired_by_their_relative_names():
    for level, name in enumerate(("a.bmp", "train/a.bmp", "val/a.tif"), 1):
        save(f"pictures/{name}", grey(9, 9, level))
        save(Path("masks", name).with_suffix(".png"), np.zeros((9, 9), np.uint8))
    assert [over("masks", "pictures", "--index", index)[0, 0, 0] for index in range(3)] == [1, 2, 3]
    shutil.copy("masks/a.png", "pictures")
    assert over("pictures/a.png", "pictures")[0, 0, 0] == 1
    assert "could be pictures/a.bmp or pictures/a.png" in refusal("masks", "pictures", status=1)
    shutil.copy("masks/a.png", "b.png")
    assert "b.png: pictures has no picture named b" in refusal("b.png", "pictures", status=1)


@pytest.mark.parametrize("output", ["masks/ --tile 32", "masks.npy --letterbox 80"])
def test_masks_from_label_files_find_their_pictures_by_those_files_names(data_set, output):
    save("labels/a.png", np.uint8(data_set))
    save("labels/b.png", np.uint8(~data_set))
    tool.run("masks", "labels", *output.split(), "--from", "png")
    masks = output.split()[0]
    assert (coloured(over(masks, "pictures")[:40, :80]) == data_set).all()
    tool.run("letterbox", "pictures", "images.npy", "--size", "80")
    assert (coloured(over(masks, "images.npy")[20:60, :80]) == data_set).all()


def test_a_sheet_shows_the_first_64():
    np.save("masks.npy", np.zeros((65, 20, 20), np.uint8))
    save("picture.png", grey(20, 20))
    assert "first 64" in tool.run("preview", "masks.npy", "sheet.png", "--over", "picture.png").stderr
    assert cv2.connectedComponents(np.uint8(tool.png("sheet.png")[..., 0] == GREY))[0] - 1 == 64


def test_sizes_that_differ_are_named(data_set):
    save("mask.png", np.zeros((40, 80), np.uint8))
    save("small.png", grey(40, 20))
    said = refusal("mask.png", "small.png", status=1)
    assert "mask.png over small.png: the mask is 80x40, but the picture is 40x20" in said
    assert "EXIF" not in said
    rotated_by_exif("turned.jpg", 80, 40)
    assert "is 40x80; the picture has the EXIF orientation 6" in refusal("mask.png", "turned.jpg", status=1)
    assert (over("mask.png", "turned.jpg", "--exif", "ignore")[:40, :80] == GREY).all()
    tool.run("masks", "labels.json", "masks/", "--letterbox", "64")
    assert "made for 80x40, but the picture is 40x20" in refusal("masks/a.png", "small.png", status=1)


@pytest.mark.parametrize(("exif", "size"), [("apply", (40, 80)), ("ignore", (80, 40))])
def test_the_picture_is_turned_as_the_run_turned_it(exif, size):
    rotated_by_exif("pictures/a.jpg", 80, 40)
    tool.write_coco("labels.json", [box(4, 4, 30, 20)], size)
    tool.run("masks", "labels.json", "masks/", "--images", "pictures", "--exif", exif)
    assert (coloured(over("masks", "pictures")[: size[1], : size[0]]) == area(*size, (4, 4, 30, 20))).all()


def test_a_background_of_255_is_left_alone_and_the_class_0_is_shown(data_set):
    Path("values.json").write_text(json.dumps({"cat": 0, "dog": 1}))
    tool.run("masks", "labels.json", "masks/", "--classes", "values.json", "--background", "255")
    shown = over("masks/a.png", "pictures")[:40, :80]
    assert (coloured(shown) == data_set).all()
    assert (shown[~data_set] == GREY).all()


def test_only_masks_go_over_pictures(data_set):
    tool.run("letterbox", "pictures", "images.npy", "--size", "32", "--dtype", "u8", "--channels", "gray")
    np.save("scores.npy", np.zeros((40, 80), np.float32))
    for other in ("pictures/b.png", "images.npy", "scores.npy", "labels.json", tool.SAMPLES / "pictures/street.jpg"):
        assert "--over needs a mask" in refusal(other, "pictures/a.png", status=2)
    save("mask.png", np.zeros((40, 80), np.uint8))
    for flags in ("--tile 32", "--preset clip", "--point-values 4"):
        assert "no effect" in refusal("mask.png", "pictures/a.png", *flags.split(), status=2)
    assert "--index counts from 0" in refusal("mask.png", "pictures/a.png", "--index", "1", status=2)


def test_pictures_are_not_replaced_and_bad_ones_are_named(data_set):
    tool.run("masks", "labels.json", "masks/")
    before = tool.contents("pictures")
    for given in ("pictures", "pictures/b.png"):
        assert "would replace" in tool.run("preview", "masks", "pictures/b.png", "--over", given, status=2).stderr
    assert tool.contents("pictures") == before
    Path("huge.ppm").write_text("P6 30000 30000 255\n")
    assert "huge.ppm: 30000x30000 is more than" in refusal("masks/a.png", "huge.ppm", status=1)
    assert "absent.jpg" in refusal("masks", "absent.jpg", status=1)
    Path("masks/classes.json").write_text('{"format": 1, "pixels": "class"}')
    assert "classes.json: its list of classes is damaged" in refusal("masks", "pictures", status=1)


def test_a_mask_of_cityscapes_finds_its_picture_whatever_lies_beside_it():
    for folder in ("gtFine", "left"):
        Path(folder).mkdir()
    Image.new("L", (40, 30), 7).save("gtFine/ulm_1_gtFine_labelIds.png")
    Path("gtFine/classes.json").write_text("{7: 'road'}")
    Image.new("RGB", (40, 30)).save("left/ulm_1_leftImg8bit.png")
    tool.run("preview", "gtFine", "sheet.png", "--over", "left")
    tool.run("preview", "gtFine/ulm_1_gtFine_labelIds.png", "one.png", "--over", "left/ulm_1_leftImg8bit.png")
    assert len(np.unique(tool.png("one.png")[10, 10])) > 1  # The black picture has taken the class's colour.


def test_a_lost_legend_leaves_the_background_what_it_was():
    tool.run("masks", tool.write_coco("a.json", [[[1, 1, 9, 1, 9, 9]]]), "out/", "--background", "255")
    Path("out/classes.json").unlink()
    said = tool.run("inspect", "out").stdout.decode()
    assert ("background" in said, "ignore" in said) == (True, False)
