import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from support import references, tool

STREET = tool.SAMPLES / "pictures/street.jpg"


def flat(width, height, level=200):
    Image.new("RGB", (width, height), (level,) * 3).save("in.png")
    return "in.png"


def result(*arguments):
    tool.run(*arguments[:2], "out.npy", *arguments[2:])
    return np.load("out.npy"), tool.records("out.npy")[0]


@pytest.mark.parametrize(
    ("command", "source", "canvas", "resized", "offset"),
    [
        ("letterbox", (1280, 720), (640, 640), [640, 360], [0, 140]),
        ("letterbox --stride 32", (1280, 720), (640, 384), [640, 360], [0, 12]),
        ("letterbox", (1280, 721), (640, 640), [640, 360], [0, 140]),
        ("letterbox --preset affine", (1280, 721), (640, 640), [640, 361], [0, 139]),
        ("letterbox", (2000, 1), (640, 640), [640, 1], [0, 319]),
        ("letterbox --no-upscale --align top-left", (100, 50), (640, 640), [100, 50], [0, 0]),
        ("letterbox --preset mmdet", (640, 427), (1216, 800), [1199, 800], [0, 0]),
        ("normalize --preset torchvision --short-side 224", (640, 427), (224, 224), [335, 224], [-56, 0]),
        ("normalize --preset clip", (640, 427), (224, 224), [335, 224], [-55, 0]),
        ("normalize --preset torchvision --size 448", (640, 320), (448, 448), [1024, 512], [-288, -32]),
    ],
)
def test_geometry(command, source, canvas, resized, offset):
    job, *flags = command.split()
    tensor, record = result(job, flat(*source), *flags)
    assert (tensor.shape, record["resized"], record["offset"]) == ((1, 3, *canvas[::-1]), resized, offset)
    if job == "letterbox":
        picture = tensor[0, 0] == tensor[0, 0, offset[1], offset[0]]
        assert (picture.any(0).sum(), picture.any(1).sum()) == tuple(resized)


def test_affine_worked_example():
    np.save("in.npy", np.uint8([[0, 100], [50, 255]]))
    tensor, record = result("letterbox", "in.npy", "--preset", "affine", "--size", "4x6")
    levels = [
        [114] * 4,
        [0, 50, 100, 100],
        [25, 101.25, 177.5, 177.5],
        [50, 152.5, 255, 255],
        [50, 152.5, 255, 255],
        [114] * 4,
    ]
    assert tool.differing(tensor[0, 1], np.float32(levels) * np.float32(1 / 255)) == 0
    assert record["to_source"] == [0.5, 0, 0, 0, 0.5, -0.5, 0, 0, 1]


@pytest.mark.parametrize(
    "command",
    [f"letterbox --preset {name}" for name in ("ultralytics", "ultralytics-val", "yolox", "mmdet", "detr", "affine")]
    + [
        f"normalize --preset {name}" for name in ("imagenet", "torchvision", "timm", "clip", "dinov2", "vit", "rf-detr")
    ],
)
def test_a_marker_maps_back_to_where_it_was_drawn(command):
    y, x = np.mgrid[:500, :801] + 0.5
    Image.fromarray(np.uint8(255 * np.exp(-((x - 470) ** 2 + (y - 190) ** 2) / 200))).save("in.png")
    job, *flags = command.split()
    tensor, record = result(
        job, "in.png", *flags, "--mean", "0", "--std", "1", *(["--pad-value", "0"] * (job == "letterbox"))
    )
    # Pixel centres lie at halves, but under `affine`, which has no half-pixel offset, at whole numbers.
    centre = 0 if "affine" in command else 0.5
    y, x = np.mgrid[: tensor.shape[2], : tensor.shape[3]] + centre
    found = np.reshape(record["to_source"], (3, 3)) @ [
        np.average(x, weights=tensor[0, 0]),
        np.average(y, weights=tensor[0, 0]),
        1,
    ]
    assert found[:2] + 0.5 - centre == pytest.approx([470, 190], abs=0.1)


def test_exif_follows_the_preset(data):
    photo = data / "images/formats/exif_6_landscape.jpg"
    for flags, size, orientation in [
        ((), [1800, 1200], 6),
        (("--exif", "ignore"), [1200, 1800], 1),
        (("--preset", "detr"), [1200, 1800], 1),
    ]:
        record = result("letterbox", photo, *flags)[1]
        assert (record["source_size"], record["orientation"]) == (size, orientation)


def test_format_is_told_by_content():
    Path("really_png.jpg").write_bytes((tool.SAMPLES / "pictures/square.png").read_bytes())
    assert (
        tool.differing(result("letterbox", "really_png.jpg")[0], references.ultralytics(cv2.imread("really_png.jpg")))
        == 0
    )


def test_stray_bytes_in_a_jpeg_only_warn():
    jpeg = STREET.read_bytes()
    at = jpeg.index(b"\xff\xdb")
    Path("stray.jpg").write_bytes(jpeg[:at] + b"\x01\x02\x03" + jpeg[at:])
    tensor, record = result("letterbox", "stray.jpg")
    assert "extraneous" in record["warnings"][0]
    assert tool.differing(tensor, references.ultralytics(cv2.imread(STREET))) == 0


@pytest.mark.parametrize(
    ("flags", "advice"), [("--mean 123.675,116.28,103.53", "--divisor 1"), ("--divisor 1", "--divisor 255")]
)
def test_constants_on_the_wrong_scale_warn(flags, advice):
    assert advice in tool.run("normalize", STREET, *flags.split()).stderr
    assert "warning" not in tool.run("normalize", STREET).stderr


def test_multiplier_is_pytorchs_cuda_arithmetic():
    np.save("in.npy", np.arange(256, dtype=np.uint8).reshape(16, 16))
    got = result("letterbox", "in.npy", "--size", "16", "--multiplier", "1/255")[0]
    assert tool.differing(got[0, 0].ravel(), np.arange(256, dtype=np.float32) * np.float32(1 / 255)) == 0


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, ">f4"])
@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 1), (5, 7, 3)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_as_input(dtype, shape, order):
    values = np.random.default_rng(1).uniform(0, 255, shape).astype(dtype, order=order)
    np.save("in.npy", values)
    as_bgr = np.broadcast_to(values.reshape(5, 7, -1), (5, 7, 3))
    assert tool.differing(result("normalize", "in.npy", "--preset", "mmdeploy")[0], references.mmdeploy(as_bgr)) == 0
    assert tool.differing(result("normalize", "in.npy")[0], references.imagenet(as_bgr)) == 0


@pytest.mark.parametrize(
    ("array", "flags", "cause"),
    [
        (np.zeros((4, 4, 3), np.float32), ["--size", "8"], "not resized"),
        (np.zeros((3, 4, 4), np.uint8), [], "its shape is 3x4x4"),
        (np.zeros((4, 4, 3)), [], "it holds f64"),
        (np.array([{}]), [], "object array"),
    ],
)
def test_unusable_arrays_fail(array, flags, cause):
    np.save("in.npy", array)
    assert cause in tool.run("normalize", "in.npy", "out.bin", *flags, status=1).stderr


def test_shapes_that_differ_are_refused_with_the_flag_that_fixes_it():
    assert "--size" in tool.run("normalize", tool.SAMPLES / "pictures", "out.npy", status=2).stderr
    assert list(Path().iterdir()) == []


def test_detr_pads_a_stack_and_masks_it():
    tool.run("letterbox", tool.SAMPLES / "pictures", "out.npz", "--preset", "detr")
    stack = np.load("out.npz")
    assert stack["images"].shape == (3, 3, 1199, 1333)
    for record, image, mask in zip(tool.records("out.npz"), stack["images"], stack["pixel_mask"], strict=True):
        alone = result("letterbox", record["input"], "--preset", "detr")[0][0]
        margins = [(0, 1199 - alone.shape[1]), (0, 1333 - alone.shape[2])]
        assert tool.differing(image, np.pad(alone, [(0, 0), *margins])) == 0
        assert tool.differing(mask, np.pad(np.ones(alone.shape[1:], np.int64), margins)) == 0


def processor(**settings):
    Path("config.json").write_text(json.dumps({"image_processor_type": "CLIPImageProcessor", **settings}))
    return "config.json"


def test_from_hf_reads_a_processor_and_flags_override_it():
    settings = tool.run("normalize", "--print-config", "--from-hf", processor(), "--dtype", "f16").stdout
    assert settings == tool.run("normalize", "--print-config", "--dtype", "f16", "--preset", "clip").stdout


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"resample": 4}, "resample 4"),
        ({"do_flip_channel_order": True}, "do_flip_channel_order"),
        ({"image_processor_type": "Owlv2ImageProcessor"}, "Owlv2"),
        ({"image_processor_type": "DetrImageProcessor"}, "use tensorprep letterbox"),
        ({"size": {"longest_edge": 3}}, "longest_edge"),
        ({"image_mean": [0.5, 0.5]}, "three channels"),
    ],
)
def test_from_hf_refuses_what_it_cannot_reproduce(settings, cause):
    assert cause in tool.run("normalize", STREET, "--from-hf", processor(**settings), status=2).stderr


@pytest.mark.parametrize(
    "flags", ["", "--layout nhwc --channels bgr --mean 0.1,0.2,0.3", "--channels gray --std 0.3", "--size 70000x3"]
)
def test_a_folders_tensor_written_in_pieces_equals_a_files(flags):
    tool.run("letterbox", STREET, "folder/", *flags.split())
    assert tool.differing(np.load("folder/street.npy"), result("letterbox", STREET, *flags.split())[0]) == 0


def test_stats_say_who_decoded_and_every_decoder_gives_opencvs_pixels():
    Path("in").mkdir()
    for name, options in {"420": {}, "444": {"subsampling": 0}, "progressive": {"progressive": True}}.items():
        Image.open(STREET).resize((333, 217)).save(f"in/{name}.jpg", **options)
    Image.open(STREET).resize((333, 217)).convert("CMYK").save("in/cmyk.jpg")
    for decoder, counts in [
        ("auto", "0 on the GPU, 3 on the CPU, 1 by libjpeg"),
        ("cpu", "0 on the CPU, 4 by libjpeg"),
    ]:
        assert counts in tool.run("letterbox", "in", f"{decoder}/", "--jpeg", decoder, "--stats").stderr
        for path in Path("in").iterdir():
            assert tool.differing(np.load(f"{decoder}/{path.stem}.npy"), references.ultralytics(cv2.imread(path))) == 0


@pytest.mark.skipif(tool.IS_SANITIZED, reason="it is large, and about size rather than memory safety")
def test_auto_goes_on_without_a_gpu_that_it_wanted():
    Path("list").write_text(f"{STREET}\n" * 2000)
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = tool.run("letterbox", "--list", "list", "out.npy", "--size", "32", "-j", "1", "--stats", env=environment)
    assert "device cpu (no usable GPU" in done.stderr
    assert (np.load("out.npy") == references.ultralytics(cv2.imread(STREET), (32, 32))).all()


def test_tga_files_that_stb_would_misread():
    picture = Image.open(STREET).resize((33, 20))
    picture.save("plain.tga")
    mirrored = bytearray(Path("plain.tga").read_bytes())
    mirrored[17] |= 0x10
    Path("mirrored.tga").write_bytes(mirrored)
    for name in ("plain.tga", "mirrored.tga"):
        assert tool.differing(result("normalize", name)[0], references.imagenet(references.pillow_load(name))) == 0
    picture.quantize().save("offset.tga")
    Path("offset.tga").write_bytes(b"\0\1\1\5" + Path("offset.tga").read_bytes()[4:])
    assert "colour map" in tool.run("normalize", "offset.tga", status=1).stderr


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:0"])
@pytest.mark.parametrize("filter_name", ["pil-lanczos", "torch-bicubic", "cv-cubic", "cv-area"])
def test_a_crop_has_every_pixel_that_its_filter_reaches(subsampling, filter_name):
    """Our decoder finishes only the part of a JPEG that is needed, and libjpeg all of it."""
    random = np.random.default_rng(0)
    Path("in").mkdir()
    for number in range(24):
        exif = Image.Exif()
        exif[0x112] = number % 8 + 1
        pixels = random.integers(0, 256, (*random.integers(20, 400, 2), 3), np.uint8)
        Image.fromarray(pixels).save(f"in/{number}.jpg", subsampling=subsampling, exif=exif)
    flags = ["--short-side", 48, "--crop", "9x14", "--filter", filter_name, "--exif", "apply"]
    for decoder in ("auto", "cpu"):
        tool.run("normalize", "in", f"{decoder}.npy", *flags, "--jpeg", decoder)
    assert tool.differing(np.load("auto.npy"), np.load("cpu.npy")) == 0
