import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

from support import references, tool

STREET = tool.SAMPLES / "pictures/street.jpg"
PARK = tool.SAMPLES / "pictures/park.jpg"
MEAN, STD = (constants[:, None, None] for constants in references.IMAGENET)


def boxed(path=STREET):
    return references.ultralytics(cv2.imread(path), (160, 160))


def cropped(path=STREET):
    return references.torchvision(references.pillow_load(path))


def report(got, want, *flags, status=1):
    """Arrays are saved first."""
    for name, side in [("got.npy", got), ("want.npy", want)]:
        if isinstance(side, np.ndarray | np.generic):
            np.save(name, side)
    paths = [
        name if isinstance(side, np.ndarray | np.generic) else side
        for name, side in [("got.npy", got), ("want.npy", want)]
    ]
    return json.loads(tool.run("compare", *paths, "--json", *flags, status=status).stdout)


def cause(got, want):
    return report(got, want)["differences"][0].get("cause")


def changed(array, place, value):
    array = array.copy()
    array[place] = value
    return array


def reread_as_nchw(array):
    return np.ascontiguousarray(array.transpose(0, 2, 3, 1)).reshape(array.shape)


def repadded(array):
    return changed(changed(array, np.s_[..., :35, :], 0), np.s_[..., 125:, :], 0)


CAUSES = [
    ("channels", boxed, lambda want: want[:, ::-1]),
    ("channels", cropped, lambda want: ((want * STD + MEAN)[:, ::-1] - MEAN) / STD),
    ("layout", boxed, reread_as_nchw),
    ("layout", cropped, lambda want: want.transpose(0, 2, 3, 1)),
    ("scale", boxed, lambda want: want * 255),
    ("scale", boxed, lambda want: want / 255),
    ("scale", cropped, lambda want: ((want * STD + MEAN) * 255 - MEAN) / STD),
    ("shift", boxed, lambda want: np.roll(want, -35, 2)),
    ("shift", cropped, lambda want: np.roll(want, (1, -2), (2, 3))),
    ("offset", boxed, lambda want: want - np.float32(0.5)),
    ("normalization", boxed, lambda want: (want - MEAN) / STD),
    ("padding", boxed, repadded),
    ("rounding", boxed, lambda want: np.round(want * 255) * np.float32(1 / 255)),
    ("rounding", cropped, lambda want: np.round((want * STD + MEAN) * 255) * (1 / (255 * STD)) - MEAN / STD),
    ("rounding", cropped, lambda want: want.astype(np.float16)),
]


@pytest.mark.parametrize(("name", "make", "spoil"), CAUSES)
def test_a_cause_is_named_only_if_it_explains_everything(name, make, spoil):
    want = make()
    assert cause(spoil(want), want) == name
    assert cause(spoil(make(PARK)), want) is None
    assert cause(spoil(changed(want, (0, 1, 80, 80), want[0, 1, 80, 80] + 0.02)), want) is None


def test_the_count_the_first_place_and_the_largest():
    want = np.concatenate([boxed(), boxed(PARK)])
    got = changed(changed(want, (1, 0, 70, 9), -1), (1, 2, 5, 100), 7)
    for axes in [(0, 1, 2, 3), (0, 2, 3, 1)]:
        (found,) = report(got.transpose(axes), want.transpose(axes))["differences"]
        assert (found["differing"], found["values"]) == (2, want.size)
        assert found["largest_difference"] == 7 - float(want[1, 2, 5, 100])
        assert {"image": 1, "channel": 2, "row": 5, "column": 100, "got": 7}.items() <= found["largest"].items()
    np.save("got.npy", got), np.save("want.npy", want)
    text = tool.run("compare", "got.npy", "want.npy", "--diff", "diff.png", status=1).stdout.decode()
    assert "2 of 153600 values differ\n  first at image 1, channel 0, row 70, column 9: -1, not" in text
    assert np.argwhere((tool.png("diff.png") == (255, 0, 0)).all(-1)).tolist() == [[5, 100], [70, 9]]


def test_tolerances_nan_and_large_integers():
    want = np.float32([1, 100, np.nan, np.inf, 0])
    report(changed(want, 4, -0.0), want, status=0)
    assert report(changed(want, 2, 1), want, "--atol", "1e30")["differences"][0]["first"]["want"] == "nan"
    two_steps = changed(want, 1, np.nextafter(np.nextafter(want[1], 200), 200))
    for flags, status in [
        ("", 1),
        ("--ulp 1", 1),
        ("--ulp 2", 0),
        ("--atol 1e-5", 1),
        ("--atol 2e-5", 0),
        ("--rtol 1e-7", 1),
        ("--rtol 2e-7", 0),
    ]:
        report(two_steps, want, *flags.split(), status=status)
    report(np.float32([-1e-45]), np.float32([1e-45]), "--ulp", "2", status=0)
    assert report(np.int64([2**62 + 1]), np.int64([2**62]))["differences"][0]["first"]["got"] == 2**62 + 1


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i8", "i4", "i2", "i1", "u8", "u4", "u2", "u1", "?"])
def test_every_way_that_numpy_saves(dtype):
    array = (np.random.default_rng(1).random((30, 50, 70)) * 100).astype(int).astype(dtype)
    np.save("plain.npy", array)
    np.save("fortran.npy", np.asfortranarray(array))
    np.save("big.npy", array.astype(array.dtype.newbyteorder(">")))
    np.savez("stored.npz", array)
    np.savez_compressed("packed.npz", x=np.asfortranarray(array).astype(array.dtype.newbyteorder(">")))
    np.savez_compressed("upper.npz", x=array)
    Path("upper.npz").rename("PACKED.NPZ")
    save_file({"x": array}, "safe.safetensors", {"format": "pt"})
    array.tofile("raw.bin")
    for name in ["fortran.npy", "big.npy", "stored.npz", "packed.npz", "PACKED.NPZ", "safe.safetensors", "raw.bin"]:
        assert report(name, "plain.npy", status=0)["values"] == array.size
        assert (
            report(changed(array, (29, 1, 2), not array[29, 1, 2]), name)["differences"][0]["first"]["index"]
            == 29 * 3500 + 72
        )


def test_scalars_empty_arrays_and_shapes():
    report(np.float32(3), np.float64([[3]]), status=0)
    report(np.zeros((0, 3)), np.zeros((0, 3)), status=0)
    assert not report(np.zeros((2, 3)), np.zeros((3, 2)))["differences"][0]["same_shape"]


def test_what_cannot_be_read_is_named():
    np.save("objects.npy", np.array([{}, 1], object))
    np.savez("objects.npz", np.array([{}, 1], object))
    np.savez("flipped.npz", np.zeros(1000))
    Path("flipped.npz").write_bytes(changed(np.fromfile("flipped.npz", np.uint8), 4000, 1).tobytes())
    np.save("want.npy", np.zeros(1000))
    np.zeros(1000, np.float32).tofile("short.bin")
    for name, text in [
        ("objects.npy", "object array"),
        ("objects.npz", "object array"),
        ("flipped.npz", "checksum"),
        ("short.bin", "--dtype"),
        (STREET, "JPEG"),
        ("absent.npy", "No such file"),
    ]:
        message = tool.run("compare", name, "want.npy", status=1).stderr
        assert str(name) in message and text in message
    report("short.bin", "want.npy", "--dtype", "f32", status=0)
    assert "--shape" in tool.run("compare", "short.bin", "short.bin", status=1).stderr


def test_folders_in_any_mix_of_formats():
    Path("scans/deep").mkdir(parents=True)
    for name in ("a", "b.1", "deep/c"):
        shutil.copy(tool.SAMPLES / "scan.pcd", f"scans/{name}.pcd")
    for name in ("bin", "npy", "npz", "safetensors"):
        tool.run("voxelize", "scans", f"{name}/", "--format", name)
        assert report(name, "bin", status=0)["arrays"] == 9
    Path("npy/a.coords.npy").unlink()
    Path("npz/b.1.npz").rename("npz/d.npz")
    found = report("npy", "npz")
    assert (found["missing"], found["extra"], found["differences"]) == (
        ["npz/a.npz:coords", "npz/d.npz"],
        ["npy/b.1.npy"],
        [],
    )
    for name, flags in [("png", ["--palette"]), ("npy", [])]:
        tool.run("masks", tool.SAMPLES / "annotations.json", f"masks_{name}/", "--format", name, *flags)
    report("masks_png", "masks_npy", status=0)


@pytest.mark.parametrize("bits", [1, 2, 4, 16])
def test_png_values_of_any_depth(bits):
    values = np.random.default_rng(1).integers(0, 2**bits, (9, 13)).astype(np.uint16 if bits == 16 else np.uint8)
    picture = Image.fromarray(values)
    if bits < 16:
        picture.putpalette(range(3 * 2**bits))
    picture.save("mask.png", bits=bits)
    report("mask.png", values, status=0)


def test_voxels_in_another_order():
    tool.run("voxelize", tool.SAMPLES / "scan.pcd", "want.npz")
    want = dict(np.load("want.npz"))
    order = np.random.default_rng(1).permutation(len(want["coords"]))
    got = {name: array[order] for name, array in want.items()}
    np.savez("got.npz", **got)
    assert cause("got.npz", "want.npz") == "order"
    report("got.npz", "want.npz", "--unordered", status=0)
    report(got["voxels"], "want.npz", "--unordered", "--array", "voxels", status=0)
    # Each array still holds the same rows, but a voxel's points now lie in another cell.
    np.savez("got.npz", **{**got, "coords": want["coords"]})
    assert cause("got.npz", "want.npz") is None
    report("got.npz", "want.npz", "--unordered")


@pytest.mark.skipif(tool.IS_SANITIZED, reason="it is large, and about size rather than memory safety")
def test_files_larger_than_memory_are_streamed():
    count = 300_000_000
    for name, last in [("got.npy", 1), ("want.npy", 2)]:
        np.lib.format.open_memmap(name, "w+", np.uint8, (count,))[-1] = last
    cap = tool.memory_cap(200 << 20)
    assert f"row {count - 1}: 1, not 2" in tool.run("compare", "got.npy", "want.npy", status=1, **cap).stdout.decode()
    tool.run("digest", "got.npy", **cap)


def test_unordered_excuses_only_voxels():
    picture = boxed()[0]
    report(picture[::-1], picture, "--unordered")
    report(picture[0, ::-1], picture[0], "--unordered")
    tool.run("voxelize", tool.SAMPLES / "scan.pcd", "want.npz")
    want = dict(np.load("want.npz"))
    for stem, order, coords in [("a", 1, 1), ("reversed", -1, 1), ("xyz", 1, -1)]:
        want["voxels"][::order].tofile(f"{stem}.bin")
        want["coords"][::order, ::coords].tofile(f"{stem}.coords.bin")
    shape = "--shape", "x".join(map(str, want["voxels"].shape))
    report("reversed.bin", "a.bin", "--unordered", *shape, status=0)
    report("xyz.bin", "a.bin", "--unordered", *shape)


@pytest.mark.parametrize("kind", ["CLIP", "ViT", "Qwen2VL", "RTDetr"])
def test_the_other_backend_is_recognised(kind):
    Path("model.json").write_text(json.dumps({"image_processor_type": f"{kind}ImageProcessor"}))
    for backend in ("torchvision", "pillow"):
        tool.run(
            "normalize",
            tool.SAMPLES / "pictures/park.jpg",
            f"{backend}.npy",
            "--model",
            "model.json",
            "--hf-backend",
            backend,
        )
    assert cause("torchvision.npy", "pillow.npy") == "backend"


def test_values_that_passed_through_f16_are_recognised():
    picture = references.pillow_load(tool.SAMPLES / "pictures/park.jpg")
    want = references.imagenet(picture)
    assert cause(want.astype(np.float16).astype(np.float32), want) == "f16"
    assert cause(want, want.astype(np.float16).astype(np.float32)) == "f16"
    assert cause(np.round(want * 50), want * 50) is None
    # Another library's filter moves far more pixels than another backend does.
    resized = references.imagenet(picture.resize((900, 900), Image.BILINEAR))
    assert cause(references.imagenet(cv2.resize(np.array(picture), (900, 900))), resized) is None


def test_masks_and_tables_get_no_picture_causes():
    mask = changed(np.zeros((40, 40), np.uint8), np.s_[10:20, 10:20], 1)
    assert cause(changed(mask, np.s_[30:, :5], 2), mask) is None
    assert cause(mask * 2, mask) is None
    table = np.float16([[60, 0.5], [30, 0.25]])
    assert cause(table + np.float16([0, 0.05]), table) is None


def test_one_unreadable_file_or_member_does_not_hide_the_rest():
    for folder, value in [("a", 1), ("b", 2)]:
        Path(folder).mkdir()
        Path(folder, "bare.raw").write_bytes(bytes(8))
        np.savez(f"{folder}/z.npz", x=np.full(3, value))
    found = report("a", "b")
    assert (len(found["errors"]), len(found["differences"])) == (1, 1)
    assert report("absent", "b")["errors"] == ["absent: No such file or directory"]
    np.savez("labelled.npz", x=np.full(3, 2), label="cat")
    report("labelled.npz", "b/z.npz", "--array", "x", status=0)
    tool.run("compare", "labelled.npz", "b/z.npz", "--array", "y", status=2)


def test_arrays_left_from_an_older_result_are_not_part_of_the_newer():
    tool.run("voxelize", tool.SAMPLES / "scan.pcd", "out.npy")
    tool.run("letterbox", STREET, "out.npy", "--size", "160")
    np.savez("want.npz", images=boxed())
    assert Path("out.coords.npy").exists()
    tool.run("compare", "out.npy", "want.npz")
