"""Writes small valid files for each parser into a folder of its name. The arguments are the names of them all."""

import json
import os
import struct
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import save_file

from support import containers, image_files, label_tools, las_files, nuscenes_layout, references, tool

for parser in sys.argv[1:]:
    os.makedirs(parser, exist_ok=True)

array = np.arange(24).reshape(2, 3, 4)
np.save("npy/plain.npy", array.astype("f2"))
np.save("npy/odd.npy", np.asfortranarray(array.astype(">i4")))
np.savez("npz/stored.npz", a=array.astype("u1"), b=np.float32(1))
np.savez_compressed("npz/packed.npz", a=np.asfortranarray(array), b=array > 5)
save_file({"a": array.astype("f4"), "b": array[0, 0]}, "safetensors/two.safetensors", {"format": "pt"})

keys = {"size": 96, "crop_size": 64, "patch_size": 8, "merge_size": 2, "size_divisor": 16, "max_patches": 5}
keys |= {"crop_pct": 0.9, "rescale_factor": 0.004, "image_mean": [0.4, 0.5, 0.6], "resample": 3}
for recipe in json.loads(tool.run("presets", "--json").stdout):
    for more in [{}, keys, keys | {"do_pad": True, "crop_to_patches": True}] if recipe["kind"] == "class" else []:
        config = {"image_processor_type": recipe["name"], **more}
        Path(f"model/{recipe['name']}{len(more)}.json").write_text(json.dumps(config))
Path("model/timm.json").write_text('{"input_size": [3, 24, 32], "crop_mode": "border", "crop_pct": 0.9, "mean": [0.5]}')

picture = Image.open(tool.SAMPLES / "pictures/street.jpg").resize((35, 18))
exif = Image.Exif()
exif[0x112] = 6
for index, options in enumerate(
    [{"subsampling": 0}, {"subsampling": 1, "restart_marker_blocks": 2}, {"quality": 5}, {"quality": 100}]
):
    picture.save(f"jpeg/{index}.jpg", exif=exif, optimize=True, **options)
    picture.save(f"jpeg/progressive{index}.jpg", progressive=True, **options)
picture.convert("L").save("jpeg/gray.jpg")
picture.convert("L").save("jpeg/progressive-gray.jpg", progressive=True)
for mode in ("RGB", "L", "1", "I"):
    picture.resize((9, 3)).convert(mode).save(f"pnm/{mode}.pnm", "PPM")
Path("pnm/text.pnm").write_text("P3\n# a\n2 1\n300\n1 2 3 4 5 300\n")

small = picture.resize((9, 5))
frames = {"save_all": True, "append_images": [small.rotate(9), small.rotate(19)]}
small.save("jpeg/progressive.jpg", progressive=True, xmp=b'tiff:Orientation="3"')
small.save("jpeg/stereo.jpg", "MPO", **frames)
small.save("png/hidden.png", default_image=True, exif=exif, **frames)
small.convert("P").save("png/palette.png")
for mode in ("L", "RGB", "RGBA"):
    small.convert(mode).save(f"png/{mode}.png")
profile = b"Raw profile type exif\0\0" + zlib.compress(b"\nexif\n32\n" + exif.tobytes().hex().encode())
Path("png/profile.png").write_bytes(image_files.with_png_chunk(Path("png/palette.png").read_bytes(), b"zTXt", profile))
small.quantize(8).save("gif/frames.gif", transparency=1, **frames)
small.save("webp/lossy.webp", exif=exif)
small.save("webp/lossless.webp", lossless=True)
Path("gif/plain.gif").write_bytes(image_files.gif(array[0], literal_bits=11, clears_first=False))
for mode in ("1", "P", "RGB"):
    small.quantize(4).convert(mode).save(f"bmp/{mode}.bmp")
for bits, compression, masks in [
    (4, 2, ()),
    (8, 1, ()),
    (16, 3, (0xF800, 0x7E0, 0x1F)),
    (32, 3, (255, 255 << 8, 7 << 20)),
]:
    stream = bytes.fromhex("0004 01020304 0000 0002 0101 0207 0001") * 4
    Path(f"bmp/{bits}.bmp").write_bytes(
        image_files.bmp(stream, (4, 3), bits, compression, 56, masks, bytes(8 * (bits < 9)))
    )
for compression in ("tiff_lzw", "packbits", "jpeg"):
    page = small.convert("YCbCr")
    page.save(f"tiff/{compression}.tif", compression=compression, save_all=True, append_images=[page.copy()])
for bits, photometric, bands, tile in [(12, 1, 1, None), (4, 3, 1, 16), (16, 2, 4, None), (8, 5, 4, 16)]:
    tags = {274: [2], 320: [0] * 48} if photometric == 3 else {}
    content = image_files.tiff(array[..., :bands] % 16, bits, photometric, tile, planar=bits == 8, tags=tags)
    Path(f"tiff/{bits}.tif").write_bytes(content)
for dtype in ("f2", "f4", "f8"):
    (np.random.default_rng(0).random((60, 4)) * [60, 30, 2, 1]).astype(dtype).tofile(f"scan/{dtype}.bin")

header = "VERSION .7\nFIELDS x y z _ intensity\nSIZE 4 4 8 1 2\nTYPE F F F U I\nCOUNT 1 1 1 2 1\n"
header += "WIDTH 1\nHEIGHT 1\nPOINTS 1\nDATA "
bodies = {
    "ascii": b"1 2 nan 0 0 7\n",
    "binary": bytes(20),
    "binary_compressed": struct.pack("<IIB", 21, 20, 19) + bytes(20),
}
for encoding, body in bodies.items():
    Path(f"pcd/{encoding}.pcd").write_bytes(f"{header}{encoding}\n".encode() + body)
Path("pcd/colour.pcd").write_text("FIELDS x y z rgb\nPOINTS 2\nDATA ascii\n1 2 3 4.2108e+06\n0 0 0 0\n")

described = las_files.extra_bytes((b"extra", 24, 24, [1, 2, 3], [4, 5, 6]), (b"bytes", 0, 2, [], []))
for minor, point_format in [(0, 0), (2, 3), (3, 5), (4, 6), (4, 10)]:
    size = las_files.STANDARD_BYTES[point_format] + 9
    content, _ = las_files.random_file(3, point_format, minor=minor, record_bytes=size, vlrs=[described])
    Path(f"las/{point_format}.las").write_bytes(content)
laszip = las_files.vlr(b"laszip encoded", 22204, struct.pack("<I8xI16x4H", 2, 50000, 1, 6, 20, 2))
Path("las/packed.laz").write_bytes(las_files.header(1, 128, record_bytes=20, vlrs=[laszip]) + bytes(50))

ring = [1.5, 1, 9, 2, 7, 9]
rle = {"size": [22, 22], "counts": references.rle_of([ring], 22, 22)["counts"].decode()}
tool.write_coco("coco/set.json", [[ring, [[1, 2], [3, 4], [9, 1]]], rle, {"size": [2, 3], "counts": [1, 4, 1]}])
Path("coco/results.json").write_text(
    json.dumps([{"image_id": 1, "score": 0.5, "bbox": [1, 2, 3, 4], "segmentation": rle}] * 2)
)

corners = [[1.5, 1], [9, 2], [7, 9], [-3, 40]]
patch = label_tools.as_base64(Image.new("1", (9, 2), 1))
for kind, count in dict(polygon=4, rectangle=2, circle=2, line=2, linestrip=4, point=1, mask=2).items():
    shapes = [label_tools.shape("a", corners[:count], kind, 1, mask=patch), label_tools.shape("a", corners, group=1)]
    label_tools.write_labelme(f"labelme/{kind}.json", shapes)
label_tools.write_labelme("labelme/embedded.json", shapes, None, imageData=patch)
Path("cityscapes/a.json").write_text(
    json.dumps({"imgHeight": 20, "imgWidth": 30, "objects": [{"label": "car", "deleted": 0, "polygon": corners}]})
)
label_tools.write_yolo("yolo/a.txt", [[0, 0.1, 0.1, 0.9, 0.2, 0.5, 1.005], [12, 0.5, 0.5, 0.1, 0.1]])
Path("names/data.yaml").write_text("names:\n  0: cat\n  1: 7\n")
stored = Image.fromarray(np.uint8(np.arange(60).reshape(6, 10) // 7))
for mode in ("1", "L", "P", "LA", "RGB", "RGBA", "I;16"):
    stored.convert(mode).save(f"labelpng/{mode}.png", compress_level=0)
segments = [{"id": 0x010101, "category_id": 1, "iscrowd": 0, "bbox": [0, 0, 2, 2]}]
Path("panoptic/set").write_bytes(
    json.dumps({"annotations": [{"image_id": 1, "file_name": "a.png", "segments_info": segments}]}).encode()
    + b"\f"
    + Path("labelpng/RGB.png").read_bytes()
)

Path("boxes/lines.jsonl").write_text(
    '{"input": "a.jpg", "boxes": [[1, 2.5, 30, 4]]}\n{"input": "b", "frame": 1, "boxes": []}'
)
tool.write_coco("boxes/coco.json", [{"bbox": [1, 2, 3, 4]}])

Path("calibration/object.txt").write_text(f"P2:{' 7e+02' * 12}\nR0_rect:{' 1' * 9}\nTr_velo_to_cam:{' -0.5' * 12}\n")

older = {"path": "b.bin", "transform": np.eye(4, dtype=int).tolist(), "time_lag": 0.05}
Path("sweeps/lines.jsonl").write_text((json.dumps({"name": "a", "sweeps": [{"path": "a.bin"}, older]}) + "\n") * 2)
with tempfile.TemporaryDirectory() as folder:
    written = nuscenes_layout.write(folder, scenes=1, samples=2, turns=1)
    names = ("sample", "sensor", "calibrated_sensor", "sample_data", "ego_pose")
    tables = [json.loads((written / f"{name}.json").read_text()) for name in names]
# Only the lidar's rows fit into a case. Each table's are known by a token that the table before it has.
tables[1] = [row for row in tables[1] if row["channel"] == "LIDAR_TOP"]
for table, key in [(2, "sensor_token"), (3, "calibrated_sensor_token"), (4, "token")]:
    tables[table] = [row for row in tables[table] if row[key] in str(tables[table - 1])]
Path("nuscenes/tables").write_text("\f".join(map(json.dumps, tables)))
Path("yaml/labels.yaml").write_text("a: &a {1: 2}\nlearning_map:\n  <<: [*a]\n  10: 1 # car\n")
for data_set in ("Kitti", "Lyft", "Waymo"):
    Path(f"yaml/{data_set}.yaml").write_text(
        f"DATASET: {data_set}Dataset\nPOINT_CLOUD_RANGE: [0, 0, 0, 4, 4, 1.5]\nMAX_SWEEPS: 5\nPOINTS_TANH_DIM: [3]\n"
        "POINT_FEATURE_ENCODING: {encoding_type: absolute_coordinates_encoding,\n"
        "  used_feature_list: &f [x, y, z, 'intensity', timestamp], src_feature_list: *f}\nDATA_PROCESSOR:\n"
        "- {NAME: shuffle_points, SHUFFLE_ENABLED: {test: True}}\n- NAME: transform_points_to_voxels\n"
        "  VOXEL_SIZE: [1, 1, 1]\n  MAX_POINTS_PER_VOXEL: 5\n  MAX_NUMBER_OF_VOXELS: {test: 9}\n"
    )

pictures = [
    path.read_bytes() for path in map(Path, ["jpeg/stereo.jpg", "png/palette.png", "pnm/1.pnm", "pnm/text.pnm"])
]
Path("frames/mixed").write_bytes(b"\r\n--part\r\n\r\n".join(pictures))
Path("frames/video.y4m").write_bytes(b"YUV4MPEG2 W3 H3 C420 XCOLORRANGE=FULL\n" + (b"FRAME\n" + bytes(17)) * 2)
np.save("frames/array.npy", np.zeros((2, 2, 3, 1), ">f4"))
for name in ("plain.tar", "packed.tar.gz"):
    archive = containers.write_tar(f"tar/{name}", {"../a.cls": b"1", "../a.pbm": pictures[2], "\u00e9.x.pbm": b""})
    archive.write_bytes(archive.read_bytes()[:4096])

picture.save("a.jpg")
tool.run("letterbox", "a.jpg", "absent.jpg", "-o", "run/", "--size", "2", "--shard", "0/1", "--overwrite", status=1)
tool.run("letterbox", "a.jpg", "npz/ours.npz", "--size", "2", "--no-manifest")
for path in [*Path("run").glob("*.jsonl"), *Path("run").glob(".tensorprep/*.state")]:
    path.rename(f"manifest/{path.name}")
