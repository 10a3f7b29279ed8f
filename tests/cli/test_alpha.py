"""`--alpha`, beside Pillow's `Image.alpha_composite`."""

import io
import itertools
import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from support import image_files, loaders, tool

PIXELS = ("--dtype", "u8", "--layout", "nhwc")
HEIGHT, WIDTH = 19, 21
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
ASSOCIATED, UNASSOCIATED = 1, 2
ADAM7 = (0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)
each_loader = pytest.mark.parametrize("loader", loaders.LOADERS)
each_background = pytest.mark.parametrize("background", ["white", "black"])


def noise(bands, bits=8):
    return np.random.default_rng(bands).integers(0, 1 << bits, (HEIGHT, WIDTH, bands))


def random_bytes(count):
    return np.random.default_rng(count).bytes(count)


def picture(mode):
    return Image.frombytes(mode, (WIDTH, HEIGHT), random_bytes(WIDTH * HEIGHT * len(mode)))


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def composited(image, background):
    if isinstance(image, bytes):
        image = Image.open(io.BytesIO(image))
    rgba = image.convert("RGBA")
    return np.array(Image.alpha_composite(Image.new("RGBA", rgba.size, background), rgba).convert("RGB"))


def read(files, *flags, status=0):
    """Each file's pixels, and its record."""
    for name, content in files.items():
        Path(name).write_bytes(content)
    flags = *PIXELS, *flags, "--keep-extension", "--overwrite", "--json"
    done = tool.run("normalize", *files, "-o", "out/", *flags, status=status)
    records = dict(zip(files, map(json.loads, done.stdout.splitlines()[1:]), strict=True))
    return {name: np.load(f"out/{name}.npy")[0] for name in files if records[name]["outputs"]}, records


def png(samples, bits, colour_type, late=(), interlaced=False, **chunks):
    """`late` gives the chunks that follow the pixels."""
    passes = [samples[top::down, left::across] for top, left, down, across in ADAM7] if interlaced else [samples]
    rows = [row for part in passes for row in image_files.packed_rows(part.reshape(len(part), -1), bits, ">")]
    parts = [("IHDR", struct.pack(">IIBB2xB", WIDTH, HEIGHT, bits, colour_type, interlaced)), *chunks.items()]
    parts += [("IDAT", zlib.compress(b"".join(b"\0" + row for row in rows))), *dict(late).items(), ("IEND", b"")]
    bodies = (kind.encode() + data for kind, data in parts)
    framed = (struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body)) for body in bodies)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def png_files():
    files = {}
    for bits in (8, 16):
        files[f"rgba{bits}"] = png(noise(4, bits), bits, RGBA)
        files[f"grey_alpha{bits}"] = png(noise(2, bits), bits, GREY_ALPHA)
    for bits in (1, 2, 4, 8):
        colours, indices = random_bytes(3 << bits), noise(1, bits)
        files[f"palette{bits}"] = png(indices, bits, PALETTE, PLTE=colours, tRNS=random_bytes((1 << bits) - 1))
        for key in (0, 1, 85, 257):
            files[f"grey{bits}_{key}"] = png(noise(1, min(bits, 4)), bits, GREY, tRNS=struct.pack(">H", key))
    colours, indices = random_bytes(12), noise(1, 2)
    frames = {"save_all": True, "append_images": [picture("LA").convert("RGBA")]}
    return files | {
        "rgb8_key": png(noise(3, 1), 8, RGB, tRNS=struct.pack(">3H", 1, 0, 1)),
        "rgb16_key": png(noise(3, 1) * 0x0505, 16, RGB, tRNS=struct.pack(">3H", 0x0505, 0, 0x0505)),
        "rgb16_low_bytes": png(noise(3, 1) * 0x0534, 16, RGB, tRNS=struct.pack(">3H", 5, 0, 0x1205)),
        "interlaced": png(noise(2, 16), 16, GREY_ALPHA, interlaced=True),
        "interlaced_palette": png(indices, 2, PALETTE, interlaced=True, PLTE=colours, tRNS=b"\x10\x80"),
        "late_key": png(indices, 8, GREY, late={"tRNS": b"\0\1"}),
        "late_table": png(indices, 8, PALETTE, PLTE=colours, late={"tRNS": b"\x10\x80"}),
        "early_table": png(indices, 8, PALETTE, tRNS=b"\x10\x80", PLTE=colours),
        "long_table": png(indices, 8, PALETTE, PLTE=colours, tRNS=random_bytes(300)[:200]),
        "animation": encoded(picture("RGBA"), "PNG", **frames),
        "hidden_default": encoded(picture("RGBA"), "PNG", default_image=True, **frames, duration=1),
    }


def webp_files():
    image = picture("RGBA")
    return {"lossy": encoded(image, "WEBP"), "lossless": encoded(image, "WEBP", lossless=True, exact=True)}


def gif_files():
    files = {}
    for name, colours in {"colours": random_bytes(768), "no_palette": b""}.items():
        plain, start = image_files.gif(noise(1, 2)[..., 0], colours), 13 + len(colours)
        files[name] = plain[:start] + b"!\xf9\4\1\0\0\2\0" + plain[start:]
        files[f"{name}_margin"] = files[name][:6] + struct.pack("<HH", WIDTH + 3, HEIGHT + 2) + files[name][10:]
    return files


def tiff(bands, bits, photometric, extras, **options):
    tags = {338: extras} if extras else {}
    if photometric == 3:
        tags[320] = np.frombuffer(random_bytes(1536), np.uint16).tolist()
    return image_files.tiff(noise(bands, bits), bits, photometric, tags=tags, **options)


def tiff_files():
    files = {}
    storages = {"strips": {}, "tiles": {"tile": 16, "order": ">"}, "planes": {"planar": True, "deflate": True}}
    for (storage, options), bits, extras in itertools.product(storages.items(), (8, 16), ([], [1], [2])):
        files[f"{storage}{bits}_{sum(extras)}"] = tiff(4, bits, 2, extras, **options)
    for storage, photometric in itertools.product(("strips", "tiles"), (1, 3)):
        files[f"{storage}_{photometric}"] = tiff(2, 8, photometric, [UNASSOCIATED], **storages[storage])
    return files | {
        "corel_draw": tiff(4, 8, 2, [999]),
        "five_bands": tiff(5, 8, 2, [UNASSOCIATED, 0]),
        "six_bands": tiff(6, 8, 2, [ASSOCIATED, 0, 0]),
        "lzw": encoded(picture("RGBA"), "TIFF", compression="tiff_lzw"),
    }


def tga(kind, bits, data, colour_map=b"", map_bits=0, flags=0):
    entries = 8 * len(colour_map) // map_bits if colour_map else 0
    header = struct.pack("<3BHHB4xHHBB", 2, bool(colour_map), kind, 0, entries, map_bits, WIDTH, HEIGHT, bits, flags)
    return header + b"id" + colour_map + data


def tga_files():
    count = WIDTH * HEIGHT
    rows = np.frombuffer(random_bytes(10 * HEIGHT), np.uint8).reshape(HEIGHT, 10)
    runs = b"".join(b"\3" + row[:8].tobytes() + bytes([0x80 + WIDTH - 5]) + row[8:].tobytes() for row in rows)
    files = {
        f"{mode}_{rle}": encoded(picture(mode), "TGA", rle=rle) for mode in ("RGBA", "LA") for rle in (False, True)
    }
    return files | {
        "mirrored": tga(2, 32, random_bytes(4 * count), flags=0x30),
        "16": tga(2, 16, random_bytes(2 * count)),
        "16_runs": tga(10, 16, runs),
        "16_map": tga(1, 8, random_bytes(count), random_bytes(512), 16),
    }


def bmp(bits, masks, header_bytes=124, compression=3):
    return image_files.bmp(random_bytes(4 * WIDTH * HEIGHT), (WIDTH, HEIGHT), bits, compression, header_bytes, masks)


def bmp_files():
    orders = {"bgra": (16, 8, 0, 24), "rgba": (0, 8, 16, 24), "abgr": (24, 16, 8, 0), "bgar": (24, 8, 0, 16)}
    files = {
        f"{name}{header}": bmp(32, [255 << shift for shift in shifts], header)
        for (name, shifts), header in itertools.product(orders.items(), (56, 124))
    }
    return files | {"empty_masks": bmp(32, (0, 0, 0, 0))}


@each_background
def test_every_level_under_every_alpha(background):
    level, alpha = np.meshgrid(np.arange(256), np.arange(256))
    content = encoded(Image.fromarray(np.dstack([level, 255 - level, level ^ 85, alpha]).astype(np.uint8)), "PNG")
    ours, _ = read({"a.png": content}, "--alpha", background, "--strict")
    assert tool.differing(ours["a.png"], composited(content, background)) == 0


@each_loader
@each_background
@pytest.mark.parametrize("make", [png_files, webp_files, gif_files, tiff_files, tga_files, bmp_files])
def test_each_format_equals_pillow(make, background, loader):
    files = {f"{name}.{make.__name__.removesuffix('_files')}": content for name, content in make().items()}
    ours, _ = read(files, "--alpha", background, "--loader", loader, "--strict")
    assert [name for name in files if tool.differing(ours[name], composited(files[name], background))] == []


@each_loader
def test_a_picture_without_transparency_is_unchanged(loader):
    kinds = "PNG", "JPEG", "WEBP", "GIF", "TIFF", "TGA", "BMP", "PPM"
    files = {f"{mode}.{kind}": encoded(picture(mode), kind) for mode in ("RGB", "L") for kind in kinds}
    lossy = webp_files()["lossy"]
    files |= {
        "deep.tiff": tiff(3, 16, 2, []),
        "fourth_band.tiff": tiff(4, 8, 2, [0]),
        "cmyk.tiff": tiff(4, 8, 5, []),
        "deep.png": png(noise(1, 16), 16, GREY),
        "palette.png": png(noise(1), 8, PALETTE, PLTE=random_bytes(768)),
        "no_masks.bmp": bmp(32, (), 40, compression=0),
        "no_alpha_mask.bmp": bmp(32, (0xFF0000, 0xFF00, 0xFF, 0)),
        "16.bmp": bmp(16, (0x7C00, 0x3E0, 0x1F, 0x8000)),
        "unannounced.webp": lossy[:20] + b"\0" + lossy[21:],
    }
    assert [
        name for name, file in files.items() if np.any(composited(file, "white") != composited(file, "black"))
    ] == []
    dropped, _ = read(files, "--loader", loader)
    ours, _ = read(files, "--loader", loader, "--alpha", "white")
    assert [name for name in files if tool.differing(ours[name], dropped[name])] == []


@each_loader
def test_the_orientation_is_applied(loader):
    exif = Image.Exif()
    exif[274] = 6
    files = {f"a.{kind}": encoded(picture("RGBA"), kind, exif=exif) for kind in ("PNG", "WEBP", "TIFF")}
    ours, _ = read(files, "--alpha", "white", "--exif", "apply", "--loader", loader)
    for name, content in files.items():
        upright = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
        assert tool.differing(ours[name], composited(upright, "white")) == 0, name


def test_the_loader_decides_where_the_orientation_is_found():
    content = png(noise(4), 8, RGBA, iTXt=b'XML:com.adobe.xmp\0\0\0\0\0<x tiff:Orientation="3"/>')
    want = composited(content, "white")
    for loader, turns in {"pillow": 2, "opencv": 0}.items():
        ours, _ = read({"a.png": content}, "--alpha", "white", "--exif", "apply", "--loader", loader)
        assert tool.differing(ours["a.png"], np.rot90(want, turns)) == 0


@pytest.mark.parametrize("command", ["letterbox", "normalize"])
@pytest.mark.parametrize("channels", ["rgb", "gray"])
@pytest.mark.parametrize("name", ["rgba8", "grey_alpha8", "grey8_1"])
def test_compositing_precedes_resizing_and_grey(command, channels, name):
    content = png_files()[name]
    Path("a.png").write_bytes(content)
    Image.fromarray(composited(content, "white")).save("flat.png")
    flags = *PIXELS, "--size", 32, "--channels", channels
    tool.run(command, "a.png", "a.npy", *flags, "--alpha", "white")
    tool.run(command, "flat.png", "flat.npy", *flags)
    assert tool.differing(np.load("a.npy"), np.load("flat.npy")) == 0


@each_loader
def test_what_pillow_misreads_is_composited_with_a_warning(loader):
    levels = noise(1, 2) * 0x80 + 0x1200
    files = {
        "deep.png": png(levels, 16, GREY, tRNS=b"\x12\x80"),
        "planes.tiff": tiff(2, 8, 1, [UNASSOCIATED], planar=True, deflate=True),
    }
    ours, records = read(files, "--alpha", "white", "--loader", loader)
    assert np.all(ours["deep.png"] == np.where(levels == 0x1280, 255, levels >> 8))
    assert tool.differing(ours["planes.tiff"], composited(tiff(2, 8, 1, [UNASSOCIATED]), "white")) == 0
    assert all("Pillow" in record["warnings"][0] for record in records.values())


def test_a_key_that_pillow_does_not_scale_gets_a_hint():
    Path("a.png").write_bytes(png_files()["grey4_1"])
    assert "4-bit transparent colour" in tool.run("normalize", "a.png", "--alpha", "white", "--strict").stderr


def test_a_tgas_colour_map_with_alpha():
    # Pillow cannot load this kind, so the same colours are given to it without a map.
    colours, indices = np.frombuffer(random_bytes(1024), np.uint32), noise(1).astype(np.uint8)
    ours, _ = read({"a.tga": tga(1, 8, indices.tobytes(), colours.tobytes(), 32)}, "--alpha", "white")
    assert tool.differing(ours["a.tga"], composited(tga(2, 32, colours[indices].tobytes()), "white")) == 0


@each_loader
def test_transparency_that_cannot_be_read_is_refused(loader):
    keyed = png(noise(1), 8, GREY, tRNS=b"\0\1")
    causes = {
        "deep.tiff": (tiff(2, 16, 1, [UNASSOCIATED]), "16 bits, whose alpha"),
        "grey.tiff": (tiff(2, 8, 1, [ASSOCIATED]), "premultiplied alpha"),
        "cmyk.tiff": (tiff(5, 8, 5, [UNASSOCIATED]), "CMYK TIFF with 5 bands of 8 bits, whose alpha"),
        "fifth.tiff": (tiff(5, 8, 2, [0, UNASSOCIATED]), "5 bands of 8 bits, whose alpha"),
        "short.png": (png(noise(3), 8, RGB, tRNS=b"\0\1"), "tRNS chunk is too short"),
        "damaged.png": (keyed.replace(b"tRNS\0\1", b"tRNS\0\2"), "tRNS chunk fails its checksum"),
    }
    files = {name: content for name, (content, _) in causes.items()}
    ours, records = read(files, "--alpha", "black", "--loader", loader, status=1)
    assert ours == {}
    assert [name for name, (_, cause) in causes.items() if cause not in json.dumps(records[name])] == []
    read(files, "--loader", loader)


@pytest.mark.parametrize("command", ["letterbox", "normalize"])
def test_the_flag_is_printed_and_recorded_only_when_it_is_not_drop(command):
    picture("RGBA").save("a.png")
    for number, flags in enumerate([(), ("--alpha", "drop"), ("--alpha", "white")]):
        printed = tool.run(command, *flags, "--print-config").stdout.decode()
        tool.run(command, "a.png", "-o", f"{number}/", "--size", 8, *flags)
        recorded = json.dumps(tool.manifest(str(number))[0])
        if "white" in flags:
            assert 'alpha = "white"' in printed
            assert '"alpha": "white"' in recorded
        else:
            assert "alpha" not in printed + recorded
    assert "drop" in tool.run(command, "a.png", "--alpha", "grey", status=2).stderr
