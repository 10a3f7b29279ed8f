"""Text inputs as Windows and editors save them give the clean file's result, or a message naming the cause."""

import json
from pathlib import Path

import pytest

from support import tool

PARK = tool.SAMPLES / "pictures/park.jpg"
COCO = {
    "images": [{"id": 1, "file_name": "a.jpg", "width": 9, "height": 9}],
    "categories": [{"id": 1, "name": "thing"}],
    "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "segmentation": [[0, 0, 9, 0, 0, 9]]}],
}
PROCESSOR = {"image_processor_type": "ViTImageProcessor", "size": 8, "image_mean": [0.1, 0.2, 0.3]}
ROWS = "1 2 0\n30 4 -1\n"
PLY_HEADER = "ply\nformat ascii 1.0\nelement vertex 2\n" + "".join(f"property float {name}\n" for name in "xyz")

# Each command ends where the file's name goes.
TEXTS = {
    "in.json": ("masks", json.dumps(COCO, indent=1)),
    "classes.json": ("masks coco.json --classes", json.dumps({"thing": 7}, indent=1)),
    "boxes.json": (
        "masks coco.json --mode targets --boxes",
        json.dumps([{"annotation_id": 1, "box": [0, 0, 6, 6]}], indent=1),
    ),
    "processor.json": ("normalize a.jpg --from-hf", json.dumps(PROCESSOR, indent=1)),
    "settings.toml": ("letterbox a.jpg --config", 'size = 8\ndtype = "f16"\n'),
    "list.txt": ("letterbox --size 8 --list", "a.jpg\na.jpg\n"),
    "in.pcd": ("voxelize", "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 2\nDATA ascii\n" + ROWS),
    "in.ply": ("voxelize", PLY_HEADER + "end_header\n" + ROWS),
}
HARMLESS = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "Notepad": lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n") + "\n\n",
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
}


def run_on(name, content, **options):
    Path(name).write_bytes(content)
    return tool.run(*TEXTS[name][0].split(), name, "-o", "out.npz", **options)


@pytest.fixture(params=TEXTS)
def name(request):
    if request.param == "in.ply" and not tool.has_module("pcl"):
        pytest.skip("built without the PCL module")
    Path("a.jpg").symlink_to(PARK)
    Path("coco.json").write_text(json.dumps(COCO))
    return request.param


def test_harmless_forms_give_the_clean_result(name):
    text = TEXTS[name][1]
    run_on(name, text.encode())
    clean = Path("out.npz").read_bytes()
    for form, change in HARMLESS.items():
        Path("out.npz").unlink()
        run_on(name, change(text).encode())
        assert Path("out.npz").read_bytes() == clean, form


def test_utf16_is_named(name):
    status = 2 if name in ("classes.json", "processor.json", "settings.toml") else 1
    message = run_on(name, TEXTS[name][1].encode("utf-16"), status=status).stderr
    assert f"{name}: " in message and "UTF-16" in message


def test_digest_lists():
    tool.run("letterbox", PARK, "a.npy", "--size", "8")
    text = tool.run("digest", "a.npy", "a.npy").stdout.decode()
    for change in HARMLESS.values():
        assert tool.run("digest", "--check", "-", input=change(text).encode()).stdout == b"a.npy: OK\n" * 2
    for content, cause in [(text.replace("\n", "\r").encode(), "CR alone"), (text.encode("utf-16"), "UTF-16")]:
        assert cause in tool.run("digest", "--check", "-", input=content, status=1).stderr


@pytest.mark.parametrize(
    ("key", "value"), [("image_mean", ["0.5"] * 3), ("image_std", "N/A"), ("resample", "2"), ("do_resize", "yes")]
)
def test_a_processors_wrong_value_is_named(key, value):
    Path("a.json").write_text(json.dumps({**PROCESSOR, key: value}))
    assert f"its {key} is" in tool.run("normalize", PARK, "--from-hf", "a.json", status=2).stderr
