"""--random-crop and --random-flip. The boxes' distribution is set beside torchvision's in conformance_pytorch."""

import math
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import references, tool

TRAINING = ["--preset", "torchvision", "--random-crop", "--random-flip"]


def write_pictures(folder, count, size=(61, 47)):
    Path(folder).mkdir(exist_ok=True)
    random = np.random.default_rng(5)
    paths = [f"{folder}/{number:02}.png" for number in range(count)]
    for path in paths:
        Image.fromarray(random.integers(0, 256, (*size[::-1], 3), np.uint8)).save(path)
    return paths


def regions(output):
    return [(region["box"], region["flip"]) for record in tool.records(output) for region in record["regions"]]


class SplitMix64:
    """The published generator, seeded as docs/images.md says."""

    def __init__(self, *parts):
        self.state = 0
        for part in parts:
            self.state = self.next() ^ part
        self.state = self.next()

    def next(self):
        bits = self.state = (self.state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    def uniform(self, low, high):
        return low + (high - low) * ((self.next() >> 11) / 2**53)


def expected_region(size, *seed_epoch_position):
    random = SplitMix64(0, *seed_epoch_position)
    while True:
        area = size[0] * size[1] * random.uniform(float(np.float32(0.08)), 1)
        ratio = math.exp(random.uniform(math.log(3 / 4), math.log(4 / 3)))
        width, height = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if width <= size[0] and height <= size[1]:
            break
    top, left = random.next() % (size[1] - height + 1), random.next() % (size[0] - width + 1)
    return [left, top, left + width, top + height], SplitMix64(1, *seed_epoch_position).next() % 2 == 1


def test_a_seed_keeps_its_boxes_and_each_row_is_pillows():
    assert SplitMix64.next(type("Unseeded", (), {"state": 0})()) == 0xE220A8397B1DCDAF
    paths = write_pictures("in", 12)
    tool.run("normalize", "in", "out.npy", *TRAINING, "--seed", 7, "--epoch", 3)
    assert regions("out.npy") == [expected_region((61, 47), 7, 3, position) for position in range(12)]
    assert {flip for _, flip in regions("out.npy")} == {False, True}
    for path, (box, flip), row in zip(paths, regions("out.npy"), np.load("out.npy"), strict=True):
        picture = Image.open(path).crop(box).resize((224, 224), Image.BILINEAR)
        want = references.imagenet(picture.transpose(Image.FLIP_LEFT_RIGHT) if flip else picture)
        assert tool.differing(row[None], want) == 0


@pytest.mark.parametrize(("size", "box"), [((400, 6), [196, 0, 204, 6]), ((6, 400), [0, 196, 6, 204])])
def test_a_picture_in_which_no_box_fits_gives_its_centre(size, box):
    write_pictures("in", 1, size)
    tool.run("normalize", "in", "out.npy", "--preset", "torchvision", "--random-crop")
    assert regions("out.npy") == [(box, False)]


def test_a_letterbox_keeps_the_shape_of_the_box():
    (path,) = write_pictures("in", 1)
    tool.run("letterbox", path, "out.npy", "--random-crop", "--random-crop-scale", "0.5,0.5")
    ((box, _),) = regions("out.npy")
    assert abs((box[2] - box[0]) * (box[3] - box[1]) / (61 * 47) - 0.5) < 0.03
    assert (
        tool.differing(np.load("out.npy"), references.ultralytics(np.array(Image.open(path).crop(box))[..., ::-1])) == 0
    )


def test_only_the_place_in_the_list_counts():
    write_pictures("in", 9)
    tool.run("normalize", "in", "stack.npy", *TRAINING, "-j", 1)
    for shard in ("1/2", "0/2"):
        tool.run("normalize", "in", "folder/", *TRAINING, "-j", 3, "--shard", shard)
    tool.run("merge", "folder")
    with tarfile.open("in.tar", "w") as archive:
        archive.add("in")
    tool.run("normalize", "in.tar", "members.npy", *TRAINING)
    tool.run("normalize", "in.tar", "members/", *TRAINING)
    assert regions("stack.npy") == regions("folder") == regions("members.npy") == regions("members")


def test_a_resumed_run_redoes_the_pictures_that_have_moved_in_the_list():
    paths = write_pictures("in", 4)
    tool.run("normalize", "in", "resumed/", *TRAINING)
    shutil.copy(paths[0], "in/01a.png")
    tool.run("normalize", "in", "resumed/", *TRAINING, "--resume")
    tool.run("normalize", "in", "clean/", *TRAINING)
    assert tool.contents("resumed") == tool.contents("clean")


def test_each_slice_has_a_flip_of_its_own():
    (path,) = write_pictures("in", 1)
    flags = ["--tile", 16, "--size", 16]
    tool.run("letterbox", path, "plain.npy", *flags)
    tool.run("letterbox", path, "out.npy", *flags, "--random-flip")
    flips = np.array([flip for _, flip in regions("out.npy")])[:, None, None, None]
    plain = np.load("plain.npy")
    assert 0 < flips.sum() < flips.size
    assert tool.differing(np.load("out.npy"), np.where(flips, plain[..., ::-1], plain)) == 0


def test_a_printed_config_repeats_the_run():
    write_pictures("in", 2)
    flags = [*TRAINING, "--seed", 2**40 + 1, "--epoch", 2, "--random-crop-scale", "0.3,0.9"]
    Path("run.toml").write_bytes(tool.run("normalize", *flags, "--print-config").stdout)
    tool.run("normalize", "in", "flags.npy", *flags)
    tool.run("normalize", "in", "config.npy", "--config", "run.toml")
    assert Path("flags.npy").read_bytes() == Path("config.npy").read_bytes()
    assert b"seed" not in tool.run("normalize", "--print-config").stdout


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--seed 1", "--seed has no effect"),
        ("--epoch 1", "--epoch has no effect"),
        ("--random-flip --random-crop-scale 0.5,1", "--random-crop-scale has no effect"),
        ("--random-crop --random-crop-scale 0.5,0.2", "0 < MIN <= MAX <= 1"),
        ("--random-crop --tile 8", "--random-crop excludes --tile"),
        ("--random-flip --preset qwen2-vl", "--random-flip excludes"),
    ],
)
def test_wrong_usage(flags, said):
    write_pictures("in", 1)
    assert said in tool.run("normalize", "in", "out.npz", *flags.split(), status=2).stderr
