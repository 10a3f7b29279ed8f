import io
import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from support import tool

PICTURES, SCAN = tool.SAMPLES / "pictures", tool.SAMPLES / "scan.pcd"
SMALL = ("--size", "32")


def pictures(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes((PICTURES / "park.jpg").read_bytes())


def inputs_of(output):
    return [record["input"] for record in tool.records(output)]


def test_default_outputs():
    tool.run("letterbox", PICTURES / "park.jpg")
    tool.run("voxelize", SCAN)
    tool.run("masks", tool.SAMPLES / "annotations.json")
    assert sorted(os.listdir()) == ["masks", "park.npy", "park.npy.jsonl", "scan.npz", "scan.npz.jsonl"]


def test_the_manifest():
    tool.run("letterbox", PICTURES / "street.jpg", "deep/out.bin", "--tensor-name", "input:0")
    header, [record] = tool.manifest("deep/out.bin")
    assert (header["manifest"], header["command"], header["settings"]["size"]) == (1, "letterbox", "640x640")
    assert record == {
        "input": str(PICTURES / "street.jpg"),
        "status": "ok",
        "warnings": [],
        "outputs": [{"path": "out.bin", "name": "input:0", "dtype": "f32", "shape": [1, 3, 640, 640]}],
        "row": 0,
        "source_size": [960, 540],
        "resized": [640, 360],
        "offset": [0, 140],
        "orientation": 1,
        "to_source": [1.5, 0, 0, 0, 1.5, -210, 0, 0, 1],
    }


@pytest.mark.parametrize("output", ["out.npy", "out/"])
def test_json_prints_the_manifest_and_no_manifest_drops_it(output):
    printed = tool.run("letterbox", PICTURES, output, *SMALL, "--json", "--no-manifest").stdout
    assert not any(name.endswith(".jsonl") for name in tool.contents("."))
    tool.run("letterbox", PICTURES, output, *SMALL)
    assert [printed] == [content for name, content in tool.contents(".").items() if name.endswith(".jsonl")]


@pytest.mark.parametrize("inputs", [[SCAN], [SCAN] * 40])
@pytest.mark.parametrize("flags", [[], ["--dtype", "f16", "--features", "mean", "--point-values", "3"]])
def test_every_format_holds_the_same_arrays(inputs, flags):
    for output in ("out.npz", "out.npy", "out.BIN", "out.safetensors"):
        tool.run("voxelize", *inputs, "-o", output, *flags)
    arrays, tensors = dict(np.load("out.npz")), safetensors.numpy.load_file("out.safetensors")
    assert (list(arrays), zipfile.ZipFile("out.npz").testzip()) == (["voxels", "coords", "num_points"], None)
    for name, array in arrays.items():
        saved = io.BytesIO()
        np.save(saved, array)
        assert Path("out.npy" if name == "voxels" else f"out.{name}.npy").read_bytes() == saved.getvalue()
        assert Path("out.BIN" if name == "voxels" else f"out.{name}.bin").read_bytes() == array.tobytes()
        assert tool.differing(tensors[name], array) == 0
    assert tool.run("voxelize", *inputs, "-o", "-", *flags).stdout == b"".join(
        array.tobytes() for array in arrays.values()
    )


@pytest.mark.parametrize("kind", ["bin", "npy", "npz", "safetensors"])
def test_a_folders_file_equals_the_single_file(kind):
    tool.run("voxelize", SCAN, f"single/scan.{kind}", "--no-manifest")
    tool.run("voxelize", SCAN, "folder/", "--format", kind, "--no-manifest")
    assert tool.contents("single") == tool.contents("folder")


def test_folders_are_read_in_byte_order_past_what_is_not_input():
    pictures(
        "in/b.JPG",
        "in/a/z.jpeg",
        "in/a.b.jpg",
        "in/B.png",
        "in/.hidden.jpg",
        "in/.git/c.jpg",
        "in/notes.txt",
        "in/out/old.jpg",
        "far/x.jpg",
    )
    Path("in/a/loop").symlink_to("..")
    Path("in/linked").symlink_to("../far")
    tool.run("letterbox", "in", "in/out", *SMALL)
    assert inputs_of("in/out") == ["in/B.png", "in/a.b.jpg", "in/a/z.jpeg", "in/b.JPG", "in/linked/x.jpg"]
    assert sorted(tool.contents("in/out")) == [
        "B.npy",
        "a.b.npy",
        "a/z.npy",
        "b.npy",
        "linked/x.npy",
        "manifest.jsonl",
        "old.jpg",
    ]


def test_a_folder_without_inputs_fails():
    Path("in").mkdir()
    assert "in: it holds no .jpg" in tool.run("letterbox", "in", "out", status=1).stderr


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (b"p/q/b.jpg\np/a.jpg", []),
        (b"\xef\xbb\xbfp/q/b.jpg \r\n\r\np/a.jpg\r\n  \r\n", []),
        (b"p/q/b.jpg\0p/a.jpg\0", ["-0"]),
    ],
)
def test_lists_keep_their_order_and_name_below_the_common_folder(content, flags):
    pictures("p/a.jpg", "p/q/b.jpg")
    Path("list").write_bytes(content)
    tool.run("letterbox", "--list", "list", "out", *flags, *SMALL)
    assert [record["outputs"][0]["path"] for record in tool.records("out")] == ["q/b.npy", "a.npy"]
    tool.run("letterbox", "--list", "-", "-o", "piped", *flags, *SMALL, input=content)
    assert tool.contents("piped") == tool.contents("out")


def test_root_names_outputs():
    pictures("train/a.jpg", "val/a.jpg")
    tool.run("letterbox", "train", "val/a.jpg", "-o", "out", "--root", ".", *SMALL)
    assert sorted(tool.contents("out")) == ["manifest.jsonl", "train/a.npy", "val/a.npy"]
    assert "not below --root" in tool.run("letterbox", "val", "other", "--root", "train", status=2).stderr


def test_names_that_collide_stop_the_run_first():
    pictures("in/a.jpg", "in/a.png")
    assert "--keep-extension" in tool.run("letterbox", "in", "out", status=2).stderr
    assert not Path("out").exists()
    tool.run("letterbox", "in", "out", "--keep-extension", *SMALL)
    assert sorted(tool.contents("out")) == ["a.jpg.npy", "a.png.npy", "manifest.jsonl"]
    for name in ("in/a.pcd", "in/a.coords.pcd"):
        Path(name).symlink_to(SCAN)
    assert "a.coords.npy" in tool.run("voxelize", "in", "voxels", "--format", "npy", status=2).stderr


def test_odd_names_survive():
    names = sorted([b"a b", b"new\nline", b"\"quo'tes\\", b"-dash", b"caf\xe9", "日本".encode(), b"[x,y]", b"tab\t"])
    files = [os.fsdecode(name + b".jpg") for name in names]
    pictures(*files)
    tool.run("letterbox", "-o", "[out]", *SMALL, "--", *files)
    found = tool.records("[out]")
    assert [bytes.fromhex(r["input_bytes"]) if "input_bytes" in r else r["input"].encode() for r in found] == [
        n + b".jpg" for n in names
    ]
    assert sorted(os.listdir(b"[out]")) == sorted(
        [b".tensorprep", b"manifest.jsonl", *(name + b".npy" for name in names)]
    )
    assert "0 images written" in tool.run("letterbox", "-o", "[out]", *SMALL, "--resume", "--", *files).stderr
    assert tool.run("letterbox", "gone\n\x1b[2J.jpg", status=1).stderr.startswith("tensorprep: gone\\n\\x1b[2J.jpg: ")


def test_no_input_is_ever_replaced():
    Path("in").mkdir()
    np.save("in/a.npy", np.zeros((4, 4, 3), np.uint8))
    np.save("in/b.npy", np.ones((4, 4, 3), np.uint8))
    Path("link").symlink_to("in")
    before = tool.contents("in")
    for arguments in (
        ["in/a.npy", "-o", "link/a.npy"],
        ["in", "in/"],
        ["in", "link", "--overwrite"],
        ["in", "-o", "in/b.npy"],
    ):
        assert "would replace the input" in tool.run("normalize", *arguments, status=2).stderr
    assert "would replace the input" in tool.run("normalize", "a.npy", cwd="in", status=2).stderr
    assert "-o" in tool.run("normalize", "in/a.npy", "in/b.npy", status=2).stderr
    assert tool.contents("in") == before
    for _ in range(2):
        tool.run("normalize", "in/a.npy", "out.npy")


def test_a_stack_with_a_failed_input_needs_skip_failed():
    pictures("in/a.jpg", "in/c.jpg")
    tool.run("letterbox", "in", "out.npy", *SMALL)
    older = Path("out.npy").read_bytes(), Path("out.npy.jsonl").read_bytes()
    Path("in/b.jpg").write_bytes(b"nothing")
    assert "--skip-failed" in tool.run("letterbox", "in", "out.npy", "--size", "16", status=1).stderr
    assert (Path("out.npy").read_bytes(), Path("out.npy.jsonl").read_bytes()) == older
    assert sorted(os.listdir()) == ["in", "out.npy", "out.npy.jsonl"]
    tool.run("letterbox", "in", "out.npy", "--size", "16", "--skip-failed", status=1)
    assert np.load("out.npy").shape == (2, 3, 16, 16)
    assert [record.get("row") for record in tool.records("out.npy")] == [0, None, 1]
    assert len(tool.run("letterbox", "in", "-", "--size", "16", status=1).stdout) == 3 * 16 * 16 * 4


def test_fail_fast_and_strict():
    pictures(*(f"in/{number:03}.jpg" for number in range(200)))
    Path("in/003.jpg").write_bytes(b"nothing")
    assert "stopped with" in tool.run("letterbox", "in", "out", *SMALL, "--fail-fast", "-j", "1", status=1).stderr
    assert [record["status"] for record in tool.records("out")] == ["ok", "ok", "ok", "failed"]
    assert "--strict" in tool.run("voxelize", SCAN, "--preset", "waymo-voxels", "--strict", status=1).stderr
    assert not Path("scan.npz").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["letterbox", PICTURES, "out/"],
        ["letterbox", PICTURES, "out/all.safetensors", "--preset", "detr"],
        ["voxelize", SCAN, "out/"],
        ["voxelize", SCAN, SCAN, "-o", "out/all.npy"],
        ["masks", tool.SAMPLES / "annotations.json", "out/", "--mode", "objects"],
    ],
)
def test_a_dry_run_lists_what_a_run_writes(arguments):
    listed = dict(line.split("\t")[::-1] for line in tool.run(*arguments, "--dry-run").stdout.decode().splitlines())
    assert os.listdir() == []
    tool.run(*arguments, "--no-manifest")
    assert listed == {name: str(len(content)) for name, content in tool.contents(".").items()}


@pytest.mark.parametrize("output", ["out/", "out/all.npz"])
def test_bytes_do_not_depend_on_threads_or_memory(output):
    Path("in").mkdir()
    for number in range(150):
        np.save(
            f"in/{number}.npy", np.random.default_rng(number).integers(0, 256, (5 + number, 200 - number), np.uint8)
        )
    Path("in/77.npy").write_bytes(b"nothing")
    results = []
    for number, flags in enumerate(["-j 1", "-j 2", "-j 7 --memory 1", "-j 32 --memory 300k", "-j 64"]):
        Path(str(number)).mkdir()
        tool.run("normalize", "../in", output, *SMALL, "--skip-failed", *flags.split(), cwd=str(number), status=1)
        results.append(tool.contents(str(number)))
    assert all(result == results[0] for result in results)
    assert (
        json.loads(next(text for name, text in results[0].items() if name.endswith(".jsonl")).splitlines()[-1])["input"]
        == "../in/99.npy"
    )


@pytest.mark.parametrize(
    ("job", "source", "output"),
    [
        ("voxelize", SCAN, "in/all.bin"),
        ("normalize", PICTURES / "park.jpg", "in/"),
        ("masks", tool.SAMPLES / "annotations.json", "in/"),
    ],
)
def test_a_runs_own_outputs_are_not_its_next_inputs(job, source, output):
    Path("in").mkdir()
    Path("in", source.name).symlink_to(source)
    tool.run(job, "in", output)
    first = tool.contents("in")
    tool.run(job, "in", output)
    assert tool.contents("in") == first


def test_odd_destinations():
    pictures("in/a.jpg", "in/a.npy/b.jpg")
    assert "both the file of in/a.jpg and the folder" in tool.run("letterbox", "in", "out", status=2).stderr
    os.mkfifo("pipe.bin")
    assert "standard output" in tool.run("letterbox", "in/a.jpg", "pipe.bin", status=2).stderr
    tool.run("letterbox", "in/a.jpg", "out", "--root", "/", *SMALL)
    assert Path(f"out{Path.cwd()}/in/a.npy").exists()


@pytest.mark.skipif(tool.IS_SANITIZED, reason="it is large, and about size rather than memory safety")
def test_a_stack_may_pass_4_gib():
    if shutil.disk_usage(".").free < 10e9:
        pytest.skip("this needs 4.4 GB of disk")
    tool.run("voxelize", SCAN, "one.npz", "--pad-voxels")
    try:
        tool.run("voxelize", *[SCAN] * 212, "-o", "out.npz", "--pad-voxels")
        with zipfile.ZipFile("out.npz") as archive:
            assert (archive.getinfo("voxels.npy").file_size > 1 << 32, archive.testzip()) == (True, None)
        assert tool.differing(np.load("out.npz")["coords"][-1], np.load("one.npz")["coords"][0]) == 0
    finally:
        Path("out.npz").unlink(missing_ok=True)


def test_a_list_with_cr_alone_is_named():
    assert "CR alone" in tool.run("letterbox", "--list", "-", "out/", input=b"a.jpg\rb.jpg\r", status=1).stderr


def test_a_list_on_stdin_is_read_from_where_the_caller_stopped():
    pictures("a.jpg")
    Path("list").write_text("heading\na.jpg\n")
    with open("list", "rb", buffering=0) as file:
        file.seek(8)
        tool.run("letterbox", "--list", "-", "out/", *SMALL, stdin=file)
    assert [record["input"] for record in tool.records("out")] == ["a.jpg"]
