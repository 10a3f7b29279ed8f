"""Writes small valid files for each parser into a folder of its name, below the current one."""

import json
import os
import struct
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import save_file

from support import references, tool

for parser in ("coco", "jpeg", "manifest", "npy", "npz", "pcd", "pnm", "safetensors"):
    os.makedirs(parser, exist_ok=True)

array = np.arange(24).reshape(2, 3, 4)
np.save("npy/plain.npy", array.astype("f2"))
np.save("npy/odd.npy", np.asfortranarray(array.astype(">i4")))
np.savez("npz/stored.npz", a=array.astype("u1"), b=np.float32(1))
np.savez_compressed("npz/packed.npz", a=np.asfortranarray(array), b=array > 5)
save_file({"a": array.astype("f4"), "b": array[0, 0]}, "safetensors/two.safetensors", {"format": "pt"})

picture = Image.open(tool.SAMPLES / "pictures/street.jpg").resize((35, 18))
exif = Image.Exif()
exif[0x112] = 6
for index, options in enumerate(
    [{"subsampling": 0}, {"subsampling": 1, "restart_marker_blocks": 2}, {"quality": 5}, {"quality": 100}]
):
    picture.save(f"jpeg/{index}.jpg", exif=exif, optimize=True, **options)
picture.convert("L").save("jpeg/gray.jpg")
for mode in ("RGB", "L", "1", "I"):
    picture.resize((9, 3)).convert(mode).save(f"pnm/{mode}.pnm", "PPM")
Path("pnm/text.pnm").write_text("P3\n# a\n2 1\n300\n1 2 3 4 5 300\n")

header = "VERSION .7\nFIELDS x y z _ intensity\nSIZE 4 4 8 1 2\nTYPE F F F U I\nCOUNT 1 1 1 2 1\n"
header += "WIDTH 1\nHEIGHT 1\nPOINTS 1\nDATA "
bodies = {
    "ascii": b"1 2 nan 0 0 7\n",
    "binary": bytes(20),
    "binary_compressed": struct.pack("<IIB", 21, 20, 19) + bytes(20),
}
for encoding, body in bodies.items():
    Path(f"pcd/{encoding}.pcd").write_bytes(f"{header}{encoding}\n".encode() + body)

ring = [1.5, 1, 9, 2, 7, 9]
rle = {"size": [22, 22], "counts": references.rle_of([ring], 22, 22)["counts"].decode()}
tool.write_coco("coco/set.json", [[ring, [[1, 2], [3, 4], [9, 1]]], rle, {"size": [2, 3], "counts": [1, 4, 1]}])
Path("coco/results.json").write_text(
    json.dumps([{"image_id": 1, "score": 0.5, "bbox": [1, 2, 3, 4], "segmentation": rle}] * 2)
)

picture.save("a.jpg")
tool.run("letterbox", "a.jpg", "absent.jpg", "-o", "run/", "--size", "2", "--shard", "0/1", "--overwrite", status=1)
tool.run("letterbox", "a.jpg", "npz/ours.npz", "--size", "2", "--no-manifest")
for path in [*Path("run").glob("*.jsonl"), *Path("run").glob(".tensorprep/*.state")]:
    path.rename(f"manifest/{path.name}")
