import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tensorprep as tp
from support import label_tools

TRAINING = {"size": 16, "random_crop": True, "random_flip": True, "shuffle": True, "seed": 3, "batch_size": 4}
AS_LEVELS = {"dtype": "u8", "filter": "cv-nearest", "nearest": "opencv", "from_": "yolo"}


@pytest.fixture(autouse=True)
def painted(in_empty_folder):
    """YOLO's labels, and pictures whose grey levels are their masks, as OpenCV draws those."""
    random = np.random.default_rng(6)
    Path("images").mkdir()
    for number in range(10):
        label_tools.write_yolo(f"labels/{number}.txt", [[value, *random.random(10).round(4)] for value in range(3)])
        size = tuple(random.integers(20, 60, 2).tolist())
        mask = label_tools.yolo_mask(Path(f"labels/{number}.txt").read_text(), size)
        Image.fromarray(mask).save(f"images/{number}.png")
    Path("labels/classes.txt").write_text("cat\ndog\nfox\n")


def assert_aligned(batches, rows):
    masks = np.concatenate([batch["mask"] for batch in batches])
    assert len(masks) == rows
    assert {1, 2, 3} <= set(np.unique(masks))
    assert np.array_equal(masks, np.concatenate([batch["images"][:, 0] for batch in batches]))
    return masks


def test_each_mask_has_its_pictures_crop_and_flip():
    loader = tp.Loader("images", masks="labels", **TRAINING, **AS_LEVELS)
    first = assert_aligned(list(loader), 10)
    loader.set_epoch(1)
    batches = list(loader)
    assert not np.array_equal(assert_aligned(batches, 10), first)
    assert list(batches[0]) == ["images", "mask", "index"]
    assert [entry["name"] for entry in batches[0].classes] == ["cat", "dog", "fox"]
    assert {record["regions"][0]["flip"] for batch in batches for record in batch.records} == {False, True}
    assert np.array_equal(assert_aligned(list(pickle.loads(pickle.dumps(loader))), 10), assert_aligned(batches, 10))


def test_slices_padding_and_instances():
    batches = list(
        tp.Loader("images", "letterbox", masks="labels", tile=32, size=40, pad_value=9, mask_pad_value=9, **AS_LEVELS)
    )
    assert 9 in assert_aligned(batches, len(batches[0]["index"]))
    (batch,) = tp.Loader("images", masks=Path("labels"), size=8, from_="yolo", mode="instance")
    assert batch["mask"].dtype == np.uint16
    assert [entry["class"] for entry in batch.records[0]["mask"]["instances"]] == ["cat", "dog", "fox"]


def test_a_list_of_pictures_takes_the_labels_that_it_needs():
    with pytest.warns(tp.InputWarning, match="the labels of 8 images are not used"):
        loader = tp.Loader(["images/7.png", "images/2.png"], masks="labels", size=30, **AS_LEVELS)
    assert_aligned(list(loader), 2)


def test_labels_never_go_to_two_pictures():
    shutil.copytree("images", "others")
    with pytest.raises(tp.InputError, match="fits another picture as well"):
        tp.Loader(["images", "others"], masks="labels", from_="yolo")
    with pytest.raises(tp.InputError, match="fits another picture as well"):
        tp.Loader(["images/1.png", "others/1.png"], masks="labels/1.txt")
    parallel = tp.Loader(["images/7.png", "images/2.png"], masks=["labels/2.txt", "labels/7.txt"], size=30, **AS_LEVELS)
    assert_aligned(list(parallel), 2)


def test_a_sample_is_left_out_whole_if_either_half_fails():
    Path("labels/3.txt").write_text("0 0.1 0.2 7 0.3 0.4 0.4\n")
    Path("images/6.png").write_bytes(Path("images/6.png").read_bytes()[:60])
    with pytest.raises(tp.InputError, match=r"labels/3\.txt: 3\.png: line 1: it has the coordinate 7"):
        list(tp.Loader("images", masks="labels", size=16, **AS_LEVELS))
    (batch,) = tp.Loader("images", masks="labels", size=16, skip_failed=True, **AS_LEVELS)
    assert_aligned([batch], 8)
    assert batch["index"].tolist() == [0, 1, 2, 4, 5, 7, 8, 9]
    assert "labels/3.txt" in batch.records[3]["error"]


def test_wrong_uses_are_refused_at_the_start():
    for inputs, keywords, cause in [
        ("images", {"mode": "objects"}, "semantic, binary or instance"),
        ("images", {"crowd": "skip"}, "crowd has no effect on a YOLO label file"),
        ([np.zeros((4, 4, 3), np.uint8)], {}, "must be paths"),
    ]:
        with pytest.raises(ValueError, match=cause):
            tp.Loader(inputs, masks="labels", from_="yolo", **keywords)
    with pytest.raises(tp.InputError, match="give from_ yolo"):
        tp.Loader("images", masks="labels")
    label_tools.write_picture("others/x.jpg", (9, 9))
    with pytest.raises(tp.InputError, match="no labels pair with any picture"):
        tp.Loader("others", masks="labels", from_="yolo")


def test_the_masks_call_pairs_with_the_pictures_call():
    masks = tp.masks("labels", from_="yolo", images="images", size=(20, 12), nearest="opencv")["mask"]
    assert np.array_equal(masks, tp.normalize("images", size=(20, 12), dtype="u8", filter="cv-nearest")["images"][:, 0])
