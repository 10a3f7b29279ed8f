"""Unusual image files, beside the loaders that we follow."""

import io
import itertools
import re
import struct
import subprocess
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import image_files, loaders, tool

PIXELS = ("normalize", "--dtype", "u8", "--layout", "nhwc")
PHOTO = Image.open(tool.SAMPLES / "pictures/street.jpg").resize((61, 40))
RANDOM = np.random.default_rng(5)
ANDROID_PARTS = b"<Container:Directory>" + b'<Container:Item Item:Mime="image/jpeg"/>' * 2
each_loader = pytest.mark.parametrize("loader", loaders.LOADERS)


def encoded(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def written(files):
    for name, content in files.items():
        Path(name).write_bytes(content)
    return list(files)


def not_equal(files, loader):
    """The verdict on each file that does not give the loader's pixels without a warning."""
    return {
        str(found.path): found.verdict for found in loaders.readings(written(files), loader) if found.verdict != "equal"
    }


def test_a_bmps_channel_masks():
    masks = 0xFF000000, 0xFF0000, 0xFF00, 0xFF
    Path("a.bmp").write_bytes(image_files.bmp(bytes([255, 30, 20, 10]), (1, 1), 32, 3, 124, masks))
    tool.run(*PIXELS, "a.bmp", "--strict")
    assert np.load("a.npy").ravel().tolist() == [10, 20, 30]


def bmp_files():
    layouts = {
        16: [(0xF800, 0x7E0, 0x1F), (0x7C00, 0x3E0, 0x1F)],
        32: [(0xFF, 0xFF00, 0xFF0000, 0xFF << 24), (0xFF << 24, 0xFF00, 0xFF), (0x3FF << 20, 0x3FF << 10, 0x3FF)],
    }
    files = {}
    for bits, height in itertools.product((1, 4, 8, 16, 24, 32), (6, -6)):
        data, palette = RANDOM.bytes((5 * bits + 31) // 32 * 24), RANDOM.bytes(min(4 << bits, 400) * (bits <= 8))
        files[f"{bits}_{height}.bmp"] = image_files.bmp(data, (5, height), bits, palette=palette)
        for (number, masks), header in itertools.product(enumerate(layouts.get(bits, [])), (40, 56, 124)):
            files[f"{bits}_{height}_{number}_{header}.bmp"] = image_files.bmp(data, (5, height), bits, 3, header, masks)
    runs = {
        "literal": "0004 01020304 0000 0407 0000 0203 0205 0001",
        "delta": "0203 0002 0101 0109 0000 0401 0001",
        "no_row_ends": "0401 0402 0403 0001",
        "early_end": "0401 0000 0001",
        "overlong": "0901 0000 0402 0000 0403 0001",
    }
    for name, stream in runs.items():
        files[f"{name}.bmp"] = image_files.bmp(bytes.fromhex(stream), (4, 3), 8, 1, palette=RANDOM.bytes(64))
    stream = bytes.fromhex("0004 1234 0000 0312 0150 0000 04ab 0000 0001")
    return files | {"four_bits.bmp": image_files.bmp(stream, (4, 3), 4, 2, palette=RANDOM.bytes(64))}


def assert_follows_whichever_loader_reads(files, loader, misread_by_other):
    """Returns the names of the files that differ from the loader, which must come with a warning.

    A file that the loader refuses must equal the other loader's picture, unless its name has the pattern given.
    """
    other = loaders.LOADERS["opencv" if loader == "pillow" else "pillow"]
    verdicts, differing = Counter(), set()
    for found in loaders.readings(written(files), loader):
        verdicts[found.verdict] += 1
        assert found.verdict not in ("we refuse", "differs silently"), (found.path, found.record)
        if found.verdict == "differs, with a warning":
            differing.add(found.path.name)
        elif found.theirs is None and (want := other(found.path)) is not None:
            assert found.ours is not None, (found.path, found.record)
            assert tool.differing(found.ours, want) == 0 or re.search(misread_by_other, found.path.name), found.path
    assert verdicts["equal"] > len(files) // 2
    assert verdicts["equal, with a warning"] == 0
    return differing


@each_loader
def test_bmps_of_every_depth_mask_and_run(loader):
    # OpenCV ignores the masks after a short header.
    assert assert_follows_whichever_loader_reads(bmp_files(), loader, r"^32_.*_40\.") == set()


def tiff_files():
    """Each is named by its photometric code, its bits, its bands and the kinds of its extra samples."""
    kinds = [(photometric, bits, 1, []) for photometric in (0, 1, 3) for bits in (1, 2, 4, 8)]
    kinds += [(1, 12, 1, []), (1, 16, 1, []), (1, 8, 2, [2]), (1, 16, 2, [2]), (3, 8, 2, [2]), (5, 8, 5, [0])]
    kinds += [(2, bits, 3 + len(extra), extra) for bits in (8, 16) for extra in ([], [0], [1], [2])]
    kinds += [(2, 8, 5, [0, 0]), (2, 8, 6, [1, 0, 0]), (2, 8, 5, [2, 0]), (5, 8, 4, []), (5, 16, 4, [])]
    # From this version on, libtiff no longer garbles tiles of grey pixels wider than a byte, as OpenCV's copy does.
    is_mended = subprocess.run(["pkg-config", "--atleast-version=4.7.2", "libtiff-4"]).returncode == 0
    files = {}
    for (photometric, bits, bands, extra), tile, planar, deflate in itertools.product(
        kinds, (None, 16), (0, 1), (0, 1)
    ):
        if planar and bands == 1:
            continue
        if is_mended and tile and photometric == 1 and bits * bands > 8 and not planar:
            continue
        tags = {338: extra} if extra else {}
        if photometric == 3:
            tags[320] = RANDOM.integers(0, 65536, 3 << bits).tolist()
        samples = RANDOM.integers(0, 1 << bits, (21, 37, bands))
        order = "<" if bits == 12 or tile else ">"
        storage = f"{tile}{'_planes' * planar}{'_raw' * (1 - deflate)}"
        name = f"{photometric}_{bits}_{bands}_{''.join(map(str, extra))}_{storage}.tif"
        files[name] = image_files.tiff(samples, bits, photometric, tile, planar, deflate, order, tags)
    for orientation, tile in itertools.product(range(1, 9), (None, 16)):
        samples = RANDOM.integers(0, 256, (21, 37, 3))
        files[f"turned_{orientation}_{tile}.tif"] = image_files.tiff(
            samples, 8, 2, tile, deflate=True, tags={274: [orientation]}
        )
    return files | {"large_tiles.tif": image_files.tiff(RANDOM.integers(0, 256, (300, 300, 3)), 8, 2, 240)}


@each_loader
def test_tiffs_of_every_depth_and_arrangement(loader):
    # The two loaders disagree on 16 bits and on alpha, and each refuses some uncompressed files of those kinds.
    differing = assert_follows_whichever_loader_reads(tiff_files(), loader, "^1_16_1|planes_raw|_16_raw")
    # These are the two listed differences: 16-bit grey, and the uncompressed 16-bit planes that Pillow misreads.
    unlisted = {
        name for name in differing if not name.startswith("1_16_1") and not ("_16_" in name and "planes_raw" in name)
    }
    assert (differing if loader == "opencv" else unlisted) == set()


def test_16_bit_grey_in_tiles_gives_its_high_byte():
    samples = RANDOM.integers(0, 65536, (21, 37, 1))
    Path("a.tif").write_bytes(image_files.tiff(samples, 16, 1, tile=16))
    assert "high byte" in tool.run(*PIXELS, "a.tif").stderr
    assert tool.differing(np.load("a.npy")[0], np.uint8(samples >> 8).repeat(3, 2)) == 0


@each_loader
def test_gifs_with_unusual_codes_or_no_palette(loader):
    indices, palette = RANDOM.integers(0, 256, (90, 90)) // RANDOM.choice([1, 64], (90, 1)), RANDOM.bytes(768)
    files = {
        "plain.gif": image_files.gif(indices, palette),
        "deferred_clear.gif": image_files.gif(indices, palette, clears_when_full=False),
        "no_first_clear.gif": image_files.gif(indices, palette, clears_first=False),
        "wide_codes.gif": image_files.gif(indices, palette, literal_bits=11),
        "narrow_codes.gif": image_files.gif(indices % 4, palette, literal_bits=2),
        "no_palette.gif": image_files.gif(indices),
    }
    assert not_equal(files, loader) == {}


def exif_blocks():
    """Orientation 6 in every type and byte order, and after an entry that is damaged."""
    types = {1: "B", 3: "H", 4: "I", 6: "b", 8: "h", 9: "i", 11: "f", 12: "d"}
    blocks = {}
    for order, name in [("<", "little"), (">", "big")]:
        for kind, code in types.items():
            blocks[f"{name}_{kind}"] = image_files.tiff_structure([(274, kind, 1, struct.pack(order + code, 6))], order)
        blocks[f"{name}_fraction"] = image_files.tiff_structure([(274, 5, 1, struct.pack(f"{order}II", 12, 2))], order)
    six, three = (274, 3, 1, b"\6\0"), (274, 3, 1, b"\3\0")
    for name, before in {"twice": three, "bad_make": (271, 2, 99, b"\xff"), "bad_other": (269, 2, 99, b"\xff")}.items():
        blocks[name] = image_files.tiff_structure([before, six])
    return blocks


@each_loader
def test_orientations_in_unusual_places(loader):
    jpeg, png, prefix = encoded(PHOTO, "JPEG"), encoded(PHOTO, "PNG"), b"Exif\0\0"
    blocks = exif_blocks()
    six, empty = blocks["little_3"], image_files.tiff_structure([(305, 2, 2, b"a\0")])
    profile = f"\nexif\n{len(six) + 6}\n{(prefix + six).hex()[:30]}\n{(prefix + six).hex()[30:]}\n".encode()
    xmp = b'<rdf:Description tiff:Orientation="8"/>'
    frames = [PHOTO.rotate(angle) for angle in (20, 40, 60)]
    files = {f"{name}.jpg": image_files.with_jpeg_segments(jpeg, prefix + block) for name, block in blocks.items()}
    files |= {
        "second.jpg": image_files.with_jpeg_segments(jpeg, prefix + empty, prefix + six),
        "split.jpg": image_files.with_jpeg_segments(jpeg, prefix + six[:12], prefix + six[12:]),
        "xmp.jpg": encoded(PHOTO, "JPEG", xmp=xmp),
        "both.jpg": encoded(PHOTO, "JPEG", xmp=xmp, exif=prefix + six),
        "xmp.webp": encoded(PHOTO, "WEBP", xmp=xmp),
        "xmp.tif": encoded(PHOTO, "TIFF", tiffinfo={700: xmp}),
        "xmp.png": image_files.with_png_chunk(png, b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + xmp),
        "prefixed.png": image_files.with_png_chunk(png, b"eXIf", prefix + six),
        "late.png": image_files.with_png_chunk(png, b"eXIf", six, at_end=True),
        "profile.png": image_files.with_png_chunk(png, b"tEXt", b"Raw profile type exif\0" + profile),
        "packed.png": image_files.with_png_chunk(
            png, b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(profile), True
        ),
        "animated.png": encoded(PHOTO, "PNG", save_all=True, append_images=frames, exif=six),
        "hidden_default.png": encoded(PHOTO, "PNG", save_all=True, append_images=frames, default_image=True, exif=six),
    }
    webp = encoded(PHOTO, "WEBP", exif=six, xmp=xmp)
    files["unannounced.webp"] = webp[:20] + b"\0" + webp[21:]
    if loader == "opencv":  # Pillow refuses a PNG with a wrong checksum.
        damaged = image_files.with_png_chunk(png, b"eXIf", six + b"good")
        files["damaged.png"] = damaged.replace(b"good", b"evil")
    assert not_equal(files, loader) == {}
    assert np.load(f"{loader}/profile.png.npy").shape[1:3] == ((61, 40) if loader == "pillow" else (40, 61))


JPEG_KINDS = {
    "baseline": {},
    "optimised": {"optimize": True, "subsampling": 0},
    "restarts": {"restart_marker_blocks": 2},
    "progressive": {"progressive": True},
}


@pytest.mark.parametrize("kind", JPEG_KINDS)
@pytest.mark.parametrize("filling", [0, 500])
def test_a_jpeg_is_read_if_and_only_if_every_block_is_there(kind, filling):
    whole = encoded(PHOTO, "JPEG", **JPEG_KINDS[kind])
    cuts = {f"{missing:04}.jpg": whole[:-missing] + bytes(filling) for missing in range(2, len(whole) - 3)}
    intact, *rest = loaders.readings(written(cuts), "pillow")
    assert tool.differing(intact.ours, np.array(Image.open(io.BytesIO(whole)))) == 0
    assert "lacks its end marker" in intact.record["warnings"][0]
    assert [found.path.name for found in rest if found.ours is not None] == []


@pytest.mark.parametrize("filling", [1, 2])
def test_a_few_zeros_do_not_stand_in_for_missing_data(filling):
    whole = (tool.SAMPLES / "pictures/street.jpg").read_bytes()
    Path("cut.jpg").write_bytes(whole[: -2 - filling] + bytes(filling))
    assert "truncated" in tool.run(*PIXELS, "cut.jpg", status=1).stderr


def gray_png(*chunks):
    """A picture of 3x2 pixels, with these chunks between its header and its end."""
    png = encoded(Image.new("L", (3, 2)), "PNG")
    png = png[:33] + png[-12:]
    for kind, data in chunks:
        png = image_files.with_png_chunk(png, kind, data, at_end=True)
    return png


PNG_LINES = b"\1\5\1\1" + b"\2\1\1\1"
PNG_STREAM = zlib.compress(PNG_LINES)
PNG_IN_TWO = gray_png((b"IDAT", PNG_STREAM[:5]), (b"IDAT", PNG_STREAM[5:]))


def test_a_png_may_have_empty_chunks_and_more_data_than_its_rows_need():
    files = {
        "pieces.png": gray_png((b"IDAT", b""), *((b"IDAT", bytes([byte])) for byte in PNG_STREAM)),
        "more_rows.png": gray_png((b"IDAT", zlib.compress(PNG_LINES * 2))),
        "more_bytes.png": gray_png((b"IDAT", PNG_STREAM + b"more")),
    }
    for found in loaders.readings(written(files), "pillow"):
        assert (found.verdict, found.ours[..., 0].tolist()) == ("equal", [[5, 6, 7], [6, 7, 8]])


DAMAGED_PNGS = {
    "an unknown filter": gray_png((b"IDAT", zlib.compress(PNG_LINES[:4] + b"\5" + PNG_LINES[5:]))),
    "a missing row": gray_png((b"IDAT", zlib.compress(PNG_LINES[:4]))),
    "the stream's checksum": gray_png((b"IDAT", PNG_STREAM[:-4] + bytes(4))),
    "a chunk's checksum": PNG_IN_TWO[:46] + bytes(4) + PNG_IN_TWO[50:],
    "a chunk among the pixels": gray_png((b"IDAT", PNG_STREAM[:5]), (b"tEXt", b"a\0b"), (b"IDAT", PNG_STREAM[5:])),
    "an unknown critical chunk": gray_png((b"NEWS", b""), (b"IDAT", PNG_STREAM)),
}


@pytest.mark.parametrize("fault", DAMAGED_PNGS)
def test_a_damaged_png_is_refused(fault):
    assert "a.png: the PNG stream" in tool.run(*PIXELS, *written({"a.png": DAMAGED_PNGS[fault]}), status=1).stderr


def test_a_flat_picture_whose_own_codes_are_zeros_needs_no_end_marker():
    whole = encoded(Image.new("RGB", (640, 480), "white"), "JPEG", optimize=True)
    assert whole.endswith(bytes(99) + b"\xff\xd9")
    files = {"intact.jpg": whole[:-2], "short.jpg": whole[:-9], "filled.jpg": whole[:-9] + bytes(500)}
    intact, short, filled = loaders.readings(written(files), "pillow")
    assert tool.differing(intact.ours, np.array(Image.open(io.BytesIO(whole)))) == 0
    assert "lacks its end marker" in intact.record["warnings"][0]
    assert "truncated" in short.record["error"]
    assert "truncated" in filled.record["error"]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "PPM", "BMP", "GIF", "WEBP"])
@pytest.mark.parametrize("between", [b"", b"\0\0\0\n", b"\xff\xff\xff", b"\n--frame\nContent-Length: 9\n\n"])
def test_further_pictures_in_a_file_are_counted(kind, between):
    frames = [encoded(PHOTO, kind), encoded(PHOTO.rotate(9), kind), encoded(PHOTO.resize((40, 61)), kind)]
    Path("three.jpg").write_bytes(between.join(frames))
    Path("one.mjpeg").write_bytes(frames[0] + between)
    assert "3 pictures" in tool.run(*PIXELS, "three.jpg", "--strict", status=1).stderr
    assert "the other 2 are left out" in tool.run(*PIXELS, "three.jpg").stderr
    tool.run(*PIXELS, "one.mjpeg", "--strict")
    assert Path("three.npy").read_bytes() == Path("one.npy").read_bytes()


def test_frames_saved_from_http_as_text_and_as_arrays_are_noticed():
    jpeg, array = encoded(PHOTO, "JPEG"), io.BytesIO()
    for _ in range(2):
        np.save(array, np.array(PHOTO))
    files = {
        "http.jpg": jpeg + b"\r\n--frame\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg,
        "text.pgm": b"P2 1 1 9 # Page one\n4\nP2 1 1 9 5\n",
        "twice.npy": array.getvalue(),
        "smaller.jpg": jpeg + encoded(PHOTO.resize((16, 12)), "JPEG") * 3,
        "android.jpg": encoded(PHOTO, "JPEG", xmp=ANDROID_PARTS) * 3,
    }
    for name in written(files):
        assert "under --strict" in tool.run(*PIXELS, name, "out.bin", "--strict", status=1).stderr


def test_what_a_phone_appends_to_its_photo_is_no_further_picture():
    jpeg, preview = encoded(PHOTO, "JPEG"), encoded(PHOTO.resize((16, 12)), "JPEG")
    files = {
        "preview.jpg": jpeg + preview,
        "video.jpg": jpeg + b"\0\0\0\x18ftypmp42" + bytes(99) + jpeg,
        "thumbnail.jpg": image_files.with_jpeg_segments(jpeg, b"Exif\0\0" + preview * 2) + b"\0",
        "declared.mpo": encoded(PHOTO, "MPO", save_all=True, append_images=[PHOTO]),
        "android.jpg": encoded(PHOTO, "JPEG", xmp=ANDROID_PARTS) + encoded(PHOTO.convert("L"), "JPEG"),
        "samsung.jpg": jpeg + b"\0\0\1\0\n\0\0\0DualShot_1" + jpeg + b"SEFT",
    }
    assert len(tool.run(*PIXELS, *written(files), "-o", "out/", "--strict").stderr.splitlines()) == 1
    Path("two.mpo").write_bytes(files["declared.mpo"] * 2)
    assert "one after another" in tool.run(*PIXELS, "two.mpo").stderr


@pytest.mark.parametrize("kind", ["GIF", "TIFF", "PNG"])
def test_an_animation_or_a_second_page_gets_a_hint(kind):
    Path("a").write_bytes(encoded(PHOTO, kind, save_all=True, append_images=[PHOTO.rotate(9), PHOTO.rotate(19)]))
    assert "hint: a: it has 3 frames" in tool.run(*PIXELS, "a", "out.npy", "--strict").stderr
    assert tool.records("out.npy")[0]["warnings"] == []


@pytest.mark.parametrize(
    ("bands", "photometric", "tags", "hint"),
    [
        (3, 1, {338: [0, 0]}, "3 bands, and only the first is read"),
        (4, 2, {338: [0]}, "4 bands, and only the first 3 are read"),
        (3, 2, {254: [1]}, "a reduced copy"),
        (2, 1, {338: [2]}, None),
        (4, 2, {338: [2]}, None),
        (4, 5, {}, None),
    ],
)
def test_a_tiff_with_more_than_is_read_gets_a_hint(bands, photometric, tags, hint):
    Path("a.tif").write_bytes(image_files.tiff(np.zeros((4, 4, bands), int), 8, photometric, tags=tags))
    said = tool.run(*PIXELS, "a.tif", "out.npy", "--strict").stderr.splitlines()[:-1]
    assert [hint in line for line in said] == [True] * bool(hint)


REFUSED = {
    "8 bands": image_files.tiff(np.zeros((4, 4, 8), int), 8, 1, tags={338: [0] * 7}),
    "1 bands of 10 bits": image_files.tiff(np.zeros((4, 4, 1), int), 10, 1),
    "compression 34712": image_files.tiff(np.zeros((4, 4, 1), int), 8, 1, tags={259: [34712]}),
    "Apple CgBI": b"\x89PNG\r\n\x1a\n\0\0\0\4CgBI" + bytes(8) + encoded(PHOTO, "PNG")[8:],
    "wraps a JPEG": image_files.bmp(encoded(PHOTO, "JPEG"), (61, 40), 0, 4),
}


@pytest.mark.parametrize("feature", REFUSED)
def test_a_refusal_says_what_the_file_is(feature):
    Path("a.png").write_bytes(REFUSED[feature])
    assert feature in tool.run("letterbox", "a.png", status=1).stderr
