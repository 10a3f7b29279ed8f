"""Against OpenCV and Pillow themselves."""

import struct
from pathlib import Path

import cv2
import numpy as np
import PIL
import pytest
from PIL import Image, ImageOps

from support import references, tool
from support.image_sets import image_files, tensors

OPENCV = f"OpenCV {cv2.__version__}"
PILLOW = f"Pillow {PIL.__version__}"
THIS_PILLOW = ("--pillow", PIL.__version__.split(".")[0])
PIXELS = ("normalize", "--dtype", "u8", "--layout", "nhwc")
RESIZES = {
    "cv-linear": lambda pixels, size: cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR),
    "cv-area": lambda pixels, size: cv2.resize(pixels, size, interpolation=cv2.INTER_AREA),
    "cv-nearest": lambda pixels, size: cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST),
    "pil-bilinear": lambda pixels, size: np.array(Image.fromarray(pixels).resize(size, Image.BILINEAR)),
    "pil-bicubic": lambda pixels, size: np.array(Image.fromarray(pixels).resize(size, Image.BICUBIC)),
    "pil-lanczos": lambda pixels, size: np.array(Image.fromarray(pixels).resize(size, Image.LANCZOS)),
    "pil-nearest": lambda pixels, size: np.array(Image.fromarray(pixels).resize(size, Image.NEAREST)),
    "cv-cubic": references.opencv_cubic,
}
RECIPES = {
    "letterbox --preset ultralytics": references.ultralytics,
    "letterbox --size 416": lambda bgr: references.ultralytics(bgr, (416, 416)),
    "letterbox --size 1280x736": lambda bgr: references.ultralytics(bgr, (1280, 736)),
    "letterbox --preset ultralytics-val": references.ultralytics_val,
    "letterbox --preset yolox": references.yolox,
    "normalize --preset mmdeploy": references.mmdeploy,
    "normalize --preset mmdeploy --dtype f16": lambda bgr: references.mmdeploy(bgr).astype(np.float16),
    "normalize --preset imagenet": references.imagenet,
    "normalize --dtype f16 --layout nhwc": lambda rgb: (
        references.imagenet(rgb).astype(np.float16).transpose(0, 2, 3, 1)
    ),
    "normalize --preset torchvision": references.torchvision,
    "normalize --preset rf-detr": references.rf_detr,
}


@pytest.mark.parametrize("command", RECIPES)
def test_recipe(command, conforms):
    by_opencv = "letterbox" in command or "mmdeploy" in command
    load = references.opencv_load if by_opencv else references.pillow_load
    files = image_files()
    wanted = (RECIPES[command](load(file)) for file in files)
    conforms(
        command,
        OPENCV if by_opencv else PILLOW,
        zip(tensors(files, *command.split(), *THIS_PILLOW), wanted, strict=True),
    )


def random_source_shape(random, size):
    kind = random.integers(10)
    if kind == 0:
        return size[1] * random.integers(1, 5), size[0] * random.integers(1, 5)
    if kind == 1:
        return [(2 * size[1], 2 * size[0]), (random.integers(300, 900), random.integers(1, 4))][random.integers(2)]
    return tuple(random.integers(1, random.choice([8, 100, 400]), 2))


@pytest.mark.parametrize("name", RESIZES)
def test_filter_on_random_shapes(name, conforms):
    def pairs():
        random = np.random.default_rng(7)
        for _ in range(100):
            size = tuple(int(side) for side in random.integers(1, random.choice([10, 60, 250]), 2))
            sources = [random.integers(0, 256, (*random_source_shape(random, size), 3), np.uint8) for _ in range(10)]
            for index, source in enumerate(sources):
                np.save(f"{index}.npy", source)
            inputs = [f"{index}.npy" for index in range(10)]
            tool.run(*PIXELS, *inputs, "-o", "out.npy", "--size", "{}x{}".format(*size), "--filter", name, *THIS_PILLOW)
            yield from zip(np.load("out.npy"), (RESIZES[name](source, size) for source in sources), strict=True)

    conforms(f"--filter {name}, random shapes", OPENCV if name.startswith("cv") else PILLOW, pairs())


@pytest.mark.parametrize("channels", ["rgb", "bgr", "gray"])
def test_cubic_follows_the_channels_that_opencv_holds(channels, conforms):
    """The last values of a row are rounded another way, so it matters in which order OpenCV has the channels."""

    def pairs():
        random = np.random.default_rng(5)
        for width in range(1, 9):
            bgr = random.integers(0, 256, (20000, 11, 3), np.uint8)
            np.save("in.npy", bgr[..., ::-1])
            flags = ["--size", f"{width}x30000", "--filter", "cv-cubic", "--loader", "opencv", "--channels", channels]
            source = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY) if channels == "gray" else bgr
            resized = references.opencv_cubic(source, (width, 30000)).reshape(1, 30000, width, -1)
            yield next(tensors(["in.npy"], *PIXELS, *flags)), resized[..., :: -1 if channels == "rgb" else 1]

    conforms(f"--filter cv-cubic --channels {channels}", OPENCV, pairs())


def saved_variants():
    """One picture in every layout that Pillow and OpenCV can write."""
    random = np.random.default_rng(3)
    rgba = Image.fromarray(cv2.GaussianBlur(random.integers(0, 256, (37, 53, 4), np.uint8), (3, 3), 0))
    deep = random.integers(0, 65536, (37, 53, 4), np.uint16)
    modes = {"png": "1 L LA P RGB RGBA", "jpg": "L RGB CMYK", "gif": "L P", "tga": "L P RGB RGBA", "ppm": "1 L RGB"}
    modes |= {"bmp": "1 L P RGB RGBA", "tif": "1 L P RGB", "webp": "RGB RGBA"}
    for extension, names in modes.items():
        for mode in names.split():
            rgba.convert("RGB" if mode == "P" else mode).convert(mode).save(f"{mode}.{extension}")
        for orientation in range(1, 9) if extension in ("jpg", "png", "tif", "webp") else []:
            exif = Image.Exif()
            exif[0x0112] = orientation
            rgba.convert("RGB").save(f"exif{orientation}.{extension}", exif=exif)
    for bits in (1, 2, 4):
        rgba.convert("RGB").quantize(2**bits).save(f"palette{bits}.png", bits=bits, transparency=1)
    rgba.convert("RGB").save("runs.tga", compression="tga_rle", orientation=1)
    rgba.convert("RGB").save("frames.gif", save_all=True, append_images=[rgba.convert("L")], interlace=True)
    for name, options in {"clear.gif": {"transparency": 3}, "inset.gif": {}}.items():
        rgba.convert("RGB").quantize(16).save(name, background=5, **options)
        gif = Path(name).read_bytes()
        Path(name).write_bytes(gif[:6] + struct.pack("<HH", 60, 40) + gif[10:])
    rgba.convert("RGB").save("progressive.jpg", progressive=True)
    for sampling in ("411", "420", "422", "440", "444"):
        factor = getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")
        for width in (53, 2):
            cv2.imwrite(
                f"{sampling}_{width}.jpg", np.array(rgba)[:, :width, :3], [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, factor]
            )
    for channels in (1, 3, 4):
        cv2.imwrite(f"deep{channels}.png", deep[..., :channels])
    cv2.imwrite("deep.ppm", deep[..., :3])
    for extension, pixels in {"pbm": deep[..., 0] % 2 * 255, "pgm": deep[..., 0], "ppm": deep[..., :3]}.items():
        cv2.imwrite(f"text.{extension}", pixels.astype(np.uint8), [cv2.IMWRITE_PXM_BINARY, 0])
    Path("max100.pgm").write_bytes(b"P5\n# a comment\n101 1\n100\n" + bytes(range(101)))
    Path("max100_text.pgm").write_text("P2 101 1 100\n" + " ".join(map(str, range(101))) + "\n")
    return sorted(Path().iterdir())


def test_formats_as_pillow_reads_them(conforms):
    files = saved_variants()
    wanted = (np.array(references.pillow_load(file))[None] for file in files)
    conforms("every format, --loader pillow", PILLOW, zip(tensors(files, *PIXELS), wanted, strict=True))
    files = [file for file in files if file.name.startswith("exif")]
    wanted = (np.array(ImageOps.exif_transpose(Image.open(file)))[None] for file in files)
    conforms(
        "--loader pillow --exif apply", PILLOW, zip(tensors(files, *PIXELS, "--exif", "apply"), wanted, strict=True)
    )


def test_formats_as_opencv_reads_them(conforms):
    files = [file for file in saved_variants() if file.suffix != ".tga"]
    ours = tensors(files, *PIXELS, "--loader", "opencv", "--exif", "apply", "--channels", "bgr")
    conforms(
        "every format, --loader opencv",
        OPENCV,
        zip(ours, (cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR)[None] for file in files), strict=True),
    )


@pytest.mark.parametrize("loader", ["opencv", "pillow"])
def test_gray_of_every_colour(loader, conforms):
    colours = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3].copy()
    np.save("all.npy", colours)
    want = (
        cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
        if loader == "opencv"
        else np.array(Image.fromarray(colours).convert("L"))
    )
    got = next(tensors(["all.npy"], *PIXELS, "--channels", "gray", "--loader", loader))
    conforms("--channels gray, all 2^24 colours", OPENCV if loader == "opencv" else PILLOW, [(got[0, ..., 0], want)])
