"""The four functions give the program's arrays and records."""

import copy
import io
import json
import pickle
import tarfile
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tensorprep as tp
from support import references, tool
from support.containers import write_tar
from support.python_calls import PICTURES, assert_same_arrays, of_program, point_values, presets, strided_views

STREET = tool.SAMPLES / "pictures/street.jpg"
SCAN = tool.SAMPLES / "scan.pcd"
ANNOTATIONS = tool.SAMPLES / "annotations.json"


def noise(*shape):
    return np.random.default_rng(1).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize(("command", "preset"), presets("letterbox", "normalize"))
def test_every_kind_of_image_gives_the_programs_bytes(command, preset):
    call = getattr(tp, command)
    for path in (STREET, tool.SAMPLES / "pictures/square.png"):
        want, records = of_program(command, path, "--preset", preset)
        assert call(path, preset=preset).records == records
        pixels = np.array(Image.open(path).convert("RGB"))
        # An array is read as a .npy file is, which under this preset holds BGR.
        array = pixels[..., ::-1].copy() if preset == "mmdeploy" else pixels
        for image in (path, str(path), path.read_bytes(), io.BytesIO(path.read_bytes()), Image.open(path), array):
            assert_same_arrays(call(image, preset=preset), want)


@pytest.mark.parametrize("preset", [name for _, name in presets("voxelize")])
def test_every_kind_of_cloud_gives_the_programs_bytes(preset):
    width = point_values(preset)
    points = (
        np.random.default_rng(2).uniform([0, -9, -1, 0, 0], [20, 9, 0.5, 1, 1], (500, 5)).astype(np.float32)[:, :width]
    )
    points.tofile("scan.bin")
    np.save("scan.npy", points)
    want, records = of_program("voxelize", "scan.bin", "--preset", preset)
    assert tp.voxelize("scan.bin", preset=preset).records == records
    structured = np.zeros(len(points), [("ring", "u2"), ("point", "f4", width)])
    structured["point"] = points
    arrays = points, np.asfortranarray(points), structured["point"]
    for cloud in ("scan.bin", points.tobytes(), io.BytesIO(Path("scan.npy").read_bytes()), *arrays):
        assert_same_arrays(tp.voxelize(cloud, preset=preset), want)


def test_values_are_the_references():
    picture = references.pillow_load(STREET)
    assert (
        tool.differing(tp.letterbox(STREET)["images"], references.ultralytics(np.array(picture)[..., ::-1].copy())) == 0
    )
    assert tool.differing(tp.normalize(picture)["images"], references.imagenet(picture)) == 0


@pytest.mark.parametrize(
    ("command", "inputs", "flags", "keywords"),
    [
        (
            "letterbox",
            PICTURES,
            "--size 96x64 --dtype f16 --no-upscale",
            {"size": (96, 64), "dtype": np.float16, "no_upscale": True},
        ),
        ("letterbox", PICTURES, "--size 64 --dtype bf16", {"size": np.int64(64), "dtype": "bf16", "stride": None}),
        ("letterbox", [STREET.parent], "--short-side 40 --pad-to-largest", {"short_side": 40, "pad_to_largest": True}),
        ("letterbox", PICTURES, "--size 32 --tile 200x100", {"size": 32, "tile": [200, 100]}),
        (
            "normalize",
            PICTURES,
            "--size 20 --mean 0.1,0.2,0.3 --std 2",
            {"size": 20, "mean": np.float32([0.1, 0.2, 0.3]), "std": 2},
        ),
        (
            "normalize",
            PICTURES,
            "--size 20 --multiplier 1/255 --pillow 13",
            {"size": 20, "multiplier": 1 / 255, "pillow": 13},
        ),
        ("normalize", PICTURES, "--preset qwen2-vl", {"preset": "qwen2-vl"}),
        (
            "normalize",
            PICTURES,
            "--size 20 --random-crop --random-flip --seed 4 --epoch 2",
            {"size": 20, "random_crop": True, "random_flip": True, "seed": 4, "epoch": 2},
        ),
        ("voxelize", [SCAN, SCAN], "--features mean --fields x,y,z", {"features": "mean", "fields": ["x", "y", "z"]}),
        ("voxelize", [SCAN, SCAN], "--pad-voxels --max-voxels 9000", {"pad_voxels": True, "max_voxels": 9000}),
        ("voxelize", SCAN, "--range auto --voxel-size 1,1,2", {"range": "auto", "voxel_size": (1, 1, 2)}),
        ("masks", ANNOTATIONS, "--letterbox 128", {"letterbox": 128}),
        ("masks", ANNOTATIONS, "--letterbox 128x96 --mode instance", {"letterbox": (128, 96), "mode": "instance"}),
        ("masks", ANNOTATIONS, "--mode targets --mask-size 14", {"mode": "targets", "mask_size": 14}),
        (
            "masks",
            ANNOTATIONS,
            "--mode targets --crowd skip",
            {"mode": "targets", "crowd": "skip"},
        ),
    ],
)
def test_keywords_are_the_flags(command, inputs, flags, keywords):
    want, records = of_program(command, *(inputs if isinstance(inputs, list) else [inputs]), *flags.split())
    result = getattr(tp, command)(inputs, **keywords)
    assert_same_arrays(result, want)
    assert result.records == records


def test_masks_explain_their_values():
    tool.run("masks", ANNOTATIONS, "masks/")
    assert tp.masks(ANNOTATIONS, letterbox=32).classes == json.loads(Path("masks/classes.json").read_text())["classes"]


def test_annotations_without_objects_have_no_targets():
    assert tp.masks(tool.write_coco("empty.json", []), mode="targets")["targets"].shape == (0, 28, 28)


def test_kinds_of_input_can_be_mixed():
    with tarfile.open("two.tar.gz", "w:gz") as archive:
        for path in PICTURES[:2]:
            archive.add(path, path.name)
    pixels = np.array(Image.open(STREET))
    inputs = [STREET.read_bytes(), "two.tar.gz", np.stack([pixels, pixels]), Image.open(STREET), STREET]
    result = tp.letterbox(iter(inputs), size=32)
    assert_same_arrays(result, of_program("letterbox", STREET, *PICTURES[:2], *[STREET] * 4, "--size", 32)[0])
    names = ["<bytes 0>", "two.tar.gz", "two.tar.gz", "<array 2>[0]", "<array 2>[1]", "<image 3>", str(STREET)]
    assert [record["input"] for record in result.records] == names


def test_a_list_and_a_config_as_people_save_them():
    Path("list.txt").write_text("\ufeff" + "\r\n\r\n".join(map(str, PICTURES)))
    Path("run.toml").write_bytes(b"\xef\xbb\xbf" + tool.run("letterbox", "--size", 48, "--print-config").stdout)
    want, _ = of_program("letterbox", *PICTURES, "--size", 48, "--dtype", "f16")
    assert_same_arrays(tp.letterbox(list="list.txt", config="run.toml", dtype="f16"), want)
    assert_same_arrays(tp.letterbox(np.array(list(map(str, PICTURES))), size=48, dtype=np.dtype("f2")), want)
    Path("run.toml").write_text("size = 8")
    assert tp.letterbox(list="list.txt", config="run.toml", dtype="f16")["images"].shape == (3, 3, 8, 8)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_any_strides_give_the_same_bytes(channels):
    pixels = noise(37, 53, channels)
    want = references.rf_detr(Image.fromarray(pixels.squeeze()).convert("RGB"))
    for name, view in strided_views(pixels).items():
        for image in (view, view.squeeze()):
            assert tool.differing(tp.normalize(image, preset="rf-detr")["images"], want) == 0, name


def test_float_arrays_in_any_strides_and_byte_order():
    pixels = noise(9, 11, 3)
    want = references.imagenet(pixels)
    for view in [*strided_views(np.float32(pixels)).values(), pixels.astype(">f4")]:
        assert tool.differing(tp.normalize(view)["images"], want) == 0


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "CMYK"])
@pytest.mark.parametrize("alpha", ["drop", "white"])
def test_a_pillow_image_of_any_mode_is_its_file(mode, alpha):
    path = "picture.tif" if mode == "CMYK" else "picture.png"
    Image.fromarray(noise(12, 17, 4)).convert(mode).save(path)
    want, _ = of_program("normalize", path, "--alpha", alpha)
    assert_same_arrays(tp.normalize(Image.open(path), alpha=alpha), want)
    assert_same_arrays(tp.normalize(Image.open(path), alpha=alpha, input_channels="bgr"), want)


def test_only_files_are_turned():
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(noise(8, 16, 3)).save("turned.jpg", exif=exif)
    inputs = ["turned.jpg", Path("turned.jpg").read_bytes(), Image.open("turned.jpg")]
    assert [tp.normalize(image, exif="apply")["images"].shape[2:] for image in inputs] == [(16, 8), (16, 8), (8, 16)]


def test_a_raw_frame_as_bytes_or_an_array():
    frame = noise(24, 32)
    frame.tofile("frame.nv12")
    want, _ = of_program("letterbox", "frame.nv12", "--raw", "32x16:nv12", "--size", 40)
    for given in (frame.tobytes(), frame, "frame.nv12"):
        assert_same_arrays(tp.letterbox(given, raw="32x16:nv12", size=40), want)


def test_boxes_given_directly_are_those_of_a_file():
    boxes = [[[10.5, 20, 90, 70.2], [-5, -5, 30, 30]], [], np.float32([[1, 2, 50, 60]])]
    lines = [{"input": str(path), "boxes": np.array(own).tolist()} for path, own in zip(PICTURES, boxes, strict=True)]
    Path("boxes.jsonl").write_text("\n".join(map(json.dumps, lines)))
    want, records = of_program("normalize", *PICTURES, "--boxes", "boxes.jsonl", "--size", 16, "--box-margin", 0.1)
    for inputs, given in [(PICTURES, "boxes.jsonl"), (PICTURES, boxes), (list(map(Image.open, PICTURES)), boxes)]:
        result = tp.normalize(inputs, boxes=given, size=16, box_margin=0.1)
        assert_same_arrays(result, want)
        assert [record["regions"] for record in result.records] == [record["regions"] for record in records]
    assert tp.normalize(STREET, boxes=[], size=16)["images"].shape == (0, 3, 16, 16)
    assert tp.normalize([STREET, STREET], boxes=[[], [[0, 0, 5, 7]]])["images"].shape == (1, 3, 7, 5)


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        ("missing.jpg", "missing.jpg: No such file"),
        ("caf\udce9.jpg", r"caf\\xe9.jpg: No such file"),
        (b"", "<bytes 1>: the file is empty"),
        (b"not a picture, but text", "<bytes 1>: it is not an image"),
        (STREET.read_bytes()[:3000], "<bytes 1>: .*truncated"),
        (Image.open(io.BytesIO(STREET.read_bytes()[:3000])), "<image 1>: .*truncated"),
        (np.zeros((3, 8, 8), np.uint8), "<array 1>: its shape is 3x8x8"),
        (np.zeros((0, 8, 3), np.uint8), "<array 1>: "),
        (np.zeros((8, 8, 3)), "<array 1>: it holds f64"),
        (np.zeros((8, 8, 3), np.complex64), "<array 1>: its elements"),
        (np.zeros((8, 8, 3), object), "<array 1>: it cannot be read"),
        (np.zeros((1, 1, 8, 8, 3), np.uint8), "<array 1>: it has 5 axes"),
        (np.broadcast_to(np.uint8(0), (10**5, 10**5, 3)), "<array 1>: .*max_pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_a_bad_input_is_named_or_skipped(bad, said):
    with pytest.raises(tp.InputError, match=said):
        tp.letterbox([PICTURES[0], bad, STREET], size=32)
    result = tp.letterbox([PICTURES[0], bad, STREET], size=32, skip_failed=True)
    assert_same_arrays(result, of_program("letterbox", PICTURES[0], STREET, "--size", 32)[0])
    assert [(record["status"], record.get("row")) for record in result.records] == [
        ("ok", 0),
        ("failed", None),
        ("ok", 1),
    ]
    assert tp.letterbox(bad, skip_failed=True) == {}


@pytest.mark.parametrize("memory", [None, 1000], ids=["fails when planned", "fails when read"])
def test_skipped_clouds_are_not_numbered(memory):
    Path("cut.pcd").write_bytes(SCAN.read_bytes()[:-100])
    want, records = of_program("voxelize", SCAN, "cut.pcd", SCAN, "--skip-failed")
    result = tp.voxelize([SCAN, "cut.pcd", SCAN], skip_failed=True, memory=memory)
    assert_same_arrays(result, want)
    assert (result.records, set(result["coords"][:, 0])) == (records, {0, 1})


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        ({"sise": 3}, "sise is not a setting of letterbox"),
        ({"size": -3}, "^size: "),
        ({"size": (1, 2, 3)}, "^size: "),
        ({"size": {"width": 3}}, "^size: "),
        ({"no_upscale": "perhaps"}, "^no_upscale: "),
        ({"preset": "clip"}, "clip is a preset of normalize"),
        ({"tile_overlap": 0.5}, "tile_overlap has no effect without tile"),
        ({"model": "./missing"}, "^model: "),
        ({"stride": 32}, "cannot be stacked; .*pad_to_largest"),
        ({"boxes": [[[0, 0, 1, 1]]]}, "lists for 1 pictures, and there are 3"),
        ({"boxes": [[0, 0, 1, 1]] * 3}, "rows of x0, y0, x1, y1"),
        ({"device": "tpu"}, "^device: "),
        ({"device": "cuda", "framework": "numpy"}, "^framework: "),
        ({"jobs": 0}, "^jobs: "),
        ({"memory": "much"}, "^memory: "),
    ],
)
def test_a_bad_setting_is_named(keywords, said):
    with pytest.raises(ValueError, match=said):
        tp.letterbox(PICTURES, **keywords)


@pytest.mark.parametrize(
    ("inputs", "error"), [([], ValueError), ("a\0b", ValueError), (3, TypeError), ([None], TypeError)]
)
def test_what_is_no_input(inputs, error):
    with pytest.raises(error):
        tp.letterbox(inputs)


def test_warnings_are_pythons_and_fail_under_strict():
    twice = STREET.read_bytes() * 2
    with pytest.warns(tp.InputWarning, match=r"<bytes 0>: it holds 2 pictures.*\(and 1 more like it\)") as caught:
        assert len(tp.letterbox([twice, twice]).records[1]["warnings"]) == 1
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(tp.InputError, match="strict"):
        tp.letterbox(twice, strict=True)
    with warnings.catch_warnings(action="error"):
        tp.letterbox(STREET, strict=True)


def test_a_members_name_keeps_its_bytes_in_pythons_locale():
    name = "e\N{COMBINING ACUTE ACCENT}.jpg"
    archive = write_tar("in.tar", {name: STREET.read_bytes()})
    assert tp.letterbox(archive, size=8).records[0]["member"] == name


def test_out_is_written_in_place():
    want = tp.letterbox(PICTURES, size=32)["images"]
    out = np.full((4, 3, 32, 32), -1, np.float32)
    assert np.shares_memory(tp.letterbox(PICTURES, size=32, out=out[1:])["images"], out)
    assert (tool.differing(out[1:], want), (out[0] == -1).all()) == (0, True)
    result = tp.letterbox(["missing.jpg", *PICTURES], size=32, out=out, skip_failed=True)
    assert (tool.differing(result["images"], want), tool.differing(out[:3], want)) == (0, 0)
    coords = np.zeros((40000, 3), np.int32)
    result = tp.voxelize(SCAN, out={"coords": coords})
    assert np.shares_memory(result["coords"], coords)
    assert_same_arrays(result, of_program("voxelize", SCAN)[0])


@pytest.mark.parametrize(
    "out",
    [
        np.zeros((2, 3, 8, 8), np.float32),
        np.zeros((1, 8, 8, 3), np.float32),
        np.zeros((1, 3, 8, 8), np.float16),
        np.zeros((1, 3, 8, 8), ">f4"),
        np.zeros((1, 3, 8, 16), np.float32)[..., ::2],
        np.frombuffer(bytes(768), np.float32).reshape(1, 3, 8, 8),
        np.frombuffer(bytearray(769), np.float32, offset=1).reshape(1, 3, 8, 8),
        np.zeros((1, 3, 8, 8), "U1"),
        {"pixels": np.zeros((1, 3, 8, 8), np.float32)},
        [0.0] * 192,
    ],
)
def test_a_wrong_out_is_refused(out):
    with pytest.raises(ValueError, match=r"^out"):
        tp.letterbox(STREET, size=8, out=out)


def test_out_may_lie_beside_an_input_but_not_on_it():
    memory = noise(2, 8, 8, 3)
    keywords = {"size": 8, "dtype": "u8", "layout": "nhwc"}
    tp.normalize(memory[1, ::-1], out=memory[:1], **keywords)
    assert tool.differing(memory[0], memory[1, ::-1]) == 0
    with pytest.raises(ValueError, match="out shares memory with an input"):
        tp.normalize(memory[0, :4, :4], out=memory[:1], **keywords)


def test_arrays_are_shared_and_outlast_later_calls():
    exported = tp.letterbox(STREET, size=32, framework="dlpack")["images"]
    first, second = np.from_dlpack(exported), np.from_dlpack(exported)
    assert (exported.shape, exported.dtype, first.ctypes.data) == ((1, 3, 32, 32), "f32", second.ctypes.data)
    del exported, second
    for _ in range(20):
        tp.letterbox(PICTURES[0], size=32)["images"][...] = 0
    assert tool.differing(first, of_program("letterbox", STREET, "--size", 32)[0]["images"]) == 0


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))])
def test_a_result_can_be_copied_with_its_records(duplicate):
    want, records = of_program("letterbox", STREET, "--size", 8)
    result = duplicate(tp.letterbox(STREET, size=8))
    assert_same_arrays(result, want)
    assert result.records == records


def test_the_help_and_the_stubs_have_every_setting():
    stubs = (Path(tp.__file__).parent / "_keywords.pyi").read_text().split("class ")[1:]
    for command, stub in zip(("letterbox", "normalize", "voxelize", "masks"), stubs, strict=True):
        printed = tool.run(command, "--print-config").stdout.decode()
        for keyword in (line.split()[0].replace("-", "_") for line in printed.splitlines()):
            assert f" {keyword}: " in getattr(tp, command).__doc__
            assert f" {keyword}: " in stub
    assert tp.__version__ == tool.run("--version").stdout.decode().split()[1]


def test_a_processor_needs_no_transformers():
    config = {"image_processor_type": "ViTImageProcessor", "size": 16, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    Path("preprocessor_config.json").write_text(json.dumps(config))
    processor = pickle.loads(pickle.dumps(tp.ImageProcessor.from_pretrained(".")))
    want, _ = of_program("normalize", STREET, STREET, "--model", ".")
    pixels = np.array(Image.open(STREET))
    for images in ([Image.open(STREET), pixels], [[STREET], [pixels.transpose(2, 0, 1)]], np.stack([pixels] * 2)):
        assert_same_arrays(processor(images, return_tensors="np"), want)
    assert processor(pixels, size={"height": 4, "width": 6}).pixel_values.shape == (1, 3, 4, 6)
    processor.size = {"height": 5, "width": 7}
    assert processor(pixels).pixel_values.shape == (1, 3, 5, 7)
    with pytest.raises(ValueError, match="segmentation_maps"):
        processor(pixels, segmentation_maps=[[0]])
