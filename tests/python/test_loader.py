import gc
import io
import json
import os
import pickle
import tarfile
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tensorprep as tp
from support import tool
from support.python_calls import assert_same_arrays, of_program

# Sorted by name "a" comes before "a-b", but its files' paths come after.
CLASSES = ["Z", "a", "a-b", "empty", "z"]
TRAINING = {"size": 12, "random_crop": True, "random_flip": True, "shuffle": True, "seed": 3, "batch_size": 4}


@pytest.fixture
def paths():
    """Each picture is filled with noise, except that its first value is its class."""
    random = np.random.default_rng(0)
    Path("train/.hidden").mkdir(parents=True)
    Path("train/empty").mkdir()
    for number in range(22):
        label = [0, 1, 2, 4][number % 4]
        pixels = random.integers(0, 256, (20, 20, 3), np.uint8)
        pixels[0, 0, 0] = label
        Path("train", CLASSES[label], "deep").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(Path("train", CLASSES[label], "deep" if number > 15 else "", f"{number}.png"))
    return sorted(map(str, Path("train").rglob("*.png")))


def joined(batches, name):
    return np.concatenate([batch[name] for batch in batches])


def write_shard(name, paths, label_text=lambda label: f"{label}\n"):
    with tarfile.open(name, "w:gz" if name.endswith("gz") else "w") as archive:
        for path in paths:
            archive.add(path, Path(path).name)
            if (text := label_text(CLASSES.index(Path(path).parts[1]))) is not None:
                member = tarfile.TarInfo(f"{Path(path).stem}.cls")
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
    return name


def write_boxes(archive, paths, boxes):
    lines = [
        {"input": archive, "member": Path(path).name, "boxes": own} for path, own in zip(paths, boxes, strict=True)
    ]
    Path("boxes.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return "boxes.jsonl"


def test_a_shuffled_epoch_has_the_programs_rows(paths):
    flags = ["--size", 12, "--random-crop", "--random-flip", "--seed", 3]
    loader = tp.Loader("train", **TRAINING)
    orders = []
    for epoch in (0, 1, 0):
        want, records = of_program("normalize", "train", *flags, "--epoch", epoch)
        loader.set_epoch(epoch)
        batches = list(loader)
        index = joined(batches, "index")
        assert (len(loader), [len(batch["images"]) for batch in batches]) == (6, [4, 4, 4, 4, 4, 2])
        assert sorted(index) == list(range(22)) != list(index)
        assert tool.differing(joined(batches, "images"), want["images"][index]) == 0
        assert [record["regions"] for batch in batches for record in batch.records] == [
            records[at]["regions"] for at in index
        ]
        orders.append(list(index))
    assert orders[0] == orders[2] != orders[1]


def test_the_shuffle_is_uniform():
    loader = tp.Loader(np.zeros((3, 1, 1, 3), np.uint8), shuffle=True, batch_size=3)
    orders = []
    for epoch in range(600):
        loader.set_epoch(epoch)
        orders.append(tuple(next(iter(loader))["index"]))
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 6
    assert ((counts - 100) ** 2 / 100).sum() < 20.5  # Chi-squared with five degrees of freedom, at p = 0.001.


@pytest.mark.parametrize("source", ["folder", "shards", "compressed shards"])
def test_labels_pair_with_their_rows(paths, source):
    extension = ".tar.gz" if source == "compressed shards" else ".tar"
    shards = [write_shard(f"0{extension}", paths[:9]), write_shard(f"1{extension}", paths[9:], "\ufeff {}\r\n".format)]
    loader = tp.Loader(
        "train/" if source == "folder" else shards, batch_size=5, dtype="u8", shuffle=extension == ".tar"
    )
    for _ in range(2):
        batches = list(loader)
        assert joined(batches, "labels").tolist() == joined(batches, "images")[:, 0, 0, 0].tolist()
        assert (joined(batches, "labels").dtype, len(joined(batches, "labels"))) == (np.int64, 22)
    assert loader.classes == (CLASSES if source == "folder" else [])


def test_each_slice_or_box_has_its_label(paths):
    labels = np.array([CLASSES.index(Path(path).parts[1]) for path in paths])
    boxes = [[[0, 0, 1, 1]] * int(label) for label in labels]
    batches = list(
        tp.Loader(
            write_shard("0.tar", paths), boxes=write_boxes("0.tar", paths, boxes), dtype="u8", size=1, batch_size=3
        )
    )
    assert joined(batches, "index").tolist() == np.repeat(range(22), labels).tolist()
    assert joined(batches, "labels").tolist() == joined(batches, "images")[:, 0, 0, 0].tolist()
    assert joined(tp.Loader("train", tile=10, tile_overlap=0), "labels").tolist() == labels.repeat(4).tolist()


def test_a_config_has_the_seed_and_the_epoch(paths):
    Path("run.toml").write_text("size = 8\nrandom-crop = true\nseed = 5\nepoch = 2")
    want, _ = of_program("normalize", "train", "--config", "run.toml")
    assert tool.differing(joined(tp.Loader("train", config="run.toml"), "images"), want["images"]) == 0


def test_lists_and_flat_folders_have_no_labels(paths):
    Path("list.txt").write_text("\n".join(paths))
    for loader in (tp.Loader(paths), tp.Loader(list="list.txt"), tp.Loader("train/z/deep")):
        assert list(next(iter(loader))) == ["images", "index"]
    with pytest.warns(tp.InputWarning, match="not taken for classes, because train/z/.*png lies in none"):
        assert tp.Loader("train/z").classes == []


@pytest.mark.parametrize(("text", "said"), [(None, "it has no class"), ("cat", "'cat' is not a whole number")])
def test_a_sample_without_its_class_fails(paths, text, said):
    shard = write_shard("0.tar", paths, lambda label: text if label == 4 else str(label))
    with pytest.raises(tp.InputError, match=rf"0.tar: \d+.png: .*{said}"):
        tp.Loader(shard)
    assert set(joined(tp.Loader(shard, skip_failed=True), "labels")) == {0, 1, 2}


def test_what_cannot_be_loaded_is_refused_at_the_start(paths):
    with pytest.raises(ValueError, match=r"0.tar.gz can be read only from its start"):
        tp.Loader(write_shard("0.tar.gz", paths), shuffle=True)
    with pytest.raises(tp.InputError, match="missing: No such file"):
        tp.Loader("missing", skip_failed=True)
    for keywords in ({"batch_size": 0}, {"rank": 2, "world_size": 2}, {"seed": -1}, {"job": "resize"}, {"out": 0}):
        with pytest.raises(ValueError, match=f"^{next(iter(keywords))}"):
            tp.Loader("train", **keywords)


@pytest.mark.parametrize(("world_size", "drop_last", "count"), [(4, False, 6), (4, True, 4), (50, False, 1)])
def test_ranks_share_the_samples_evenly(paths, world_size, drop_last, count):
    whole = list(tp.Loader("train", **TRAINING))
    order, images = joined(whole, "index"), joined(whole, "images")
    for rank in range(world_size):
        loader = tp.Loader("train", **TRAINING, rank=rank, world_size=world_size, drop_last=drop_last)
        batches = list(loader)
        places = (rank + world_size * np.arange(count)) % 22
        assert (len(batches), joined(batches, "index").tolist()) == (len(loader), order[places].tolist())
        assert tool.differing(joined(batches, "images"), images[places]) == 0


def test_threads_and_prefetching_change_nothing(paths):
    want = list(tp.Loader("train", **TRAINING, jobs=1, prefetch=1))
    loader = tp.Loader("train", **TRAINING, jobs=7, prefetch=5, memory=1)
    for got, beside, wanted in zip(loader, loader, want, strict=True):
        assert_same_arrays(got, wanted)
        assert_same_arrays(beside, wanted)


@pytest.mark.parametrize("taken", [0, 2, 6])
def test_a_loader_resumes_where_its_consumer_stood(paths, taken):
    loader = tp.Loader("train", **TRAINING, epoch=5)
    want = list(loader)
    batches = iter(loader)
    for _ in range(taken):
        next(batches)
    resumed = tp.Loader("train", **TRAINING)
    resumed.load_state_dict(json.loads(json.dumps(loader.state_dict())))
    resumed = pickle.loads(pickle.dumps(resumed))
    resumed.set_epoch(5)
    for got, wanted in zip([*resumed, *resumed], want[taken:] + want, strict=True):
        assert_same_arrays(got, wanted)
    with pytest.raises(ValueError, match="with samples 22, and this one has 21"):
        tp.Loader(paths[1:], **TRAINING).load_state_dict(loader.state_dict())


def test_a_damaged_file_is_raised_in_its_turn_or_skipped(paths):
    for path in paths[4:9]:
        Path(path).write_bytes(Path(path).read_bytes()[:200])
    batches = iter(tp.Loader("train", batch_size=4))
    next(batches)
    with pytest.raises(tp.InputError, match=paths[4]):
        next(batches)
    with pytest.warns(tp.InputWarning, match="a whole batch failed"):
        batches = list(tp.Loader("train", batch_size=4, dtype="u8", skip_failed=True))
    assert joined(batches, "index").tolist() == [0, 1, 2, 3, *range(9, 22)]
    assert joined(batches, "labels").tolist() == joined(batches, "images")[:, 0, 0, 0].tolist()


def test_clouds_and_masks():
    Path("scans").mkdir()
    for number in range(5):
        np.random.default_rng(number).uniform(0, 0.9, (50 + number, 4)).astype(np.float32).tofile(f"scans/{number}.bin")
    for batch in tp.Loader("scans", job="voxelize", batch_size=3, shuffle=True, features="mean"):
        files = [f"scans/{number}.bin" for number in batch.pop("index")]
        assert_same_arrays(batch, of_program("voxelize", *files, "--features", "mean")[0])
    annotations = tool.SAMPLES / "annotations.json"
    batches = list(tp.Loader(annotations, job="masks", letterbox=64, batch_size=2, shuffle=True))
    want, _ = of_program("masks", annotations, "--letterbox", 64)
    assert tool.differing(joined(batches, "mask"), want["mask"][joined(batches, "index")]) == 0


def threads_fall_to(count):
    """A thread that has been joined may stay in the kernel's list for a moment."""
    for _ in range(500):
        if len(os.listdir("/proc/self/task")) <= count:
            return True
        time.sleep(0.01)
    return False


def test_an_abandoned_loader_frees_its_threads_and_not_its_batches(paths):
    want = next(iter(tp.Loader("train", **TRAINING)))["images"].copy()
    gc.collect()
    before = len(os.listdir("/proc/self/task"))
    gc.disable()
    try:
        batches = iter(tp.Loader("train", **TRAINING, jobs=4))
        held = next(batches)["images"]
        assert len(os.listdir("/proc/self/task")) > before
        del batches
        assert threads_fall_to(before)
        loader = tp.Loader("train", **TRAINING, jobs=4)
        list(loader)
        del loader
        assert threads_fall_to(before)
    finally:
        gc.enable()
    assert tool.differing(held, want) == 0


def test_a_resumed_loop_that_starts_over_is_told(paths):
    loader = tp.Loader("train", epoch=2, **TRAINING)
    loader.load_state_dict(loader.state_dict())
    with pytest.warns(tp.InputWarning, match="drops the loaded state of epoch 2"):
        loader.set_epoch(0)
