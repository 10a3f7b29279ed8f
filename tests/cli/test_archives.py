"""Tar archives as inputs and as outputs."""

import gzip
import io
import json
import os
import random
import shutil
import signal
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
import webdataset

from support import references, system_faults, tool
from support.containers import PIXELS, array_in, encoded, members_of, noise, write_tar

PICTURES = noise(12)
PNGS = [encoded(picture) for picture in PICTURES]
each_compression = pytest.mark.parametrize("name", ["in.tar", "in.tar.gz"])


def labelled(numbers):
    return [(f"{n:03}.{kind}", content) for n in numbers for kind, content in [("cls", b"%d" % n), ("png", PNGS[n])]]


def link(name, kind, target):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = kind, target
    return info


def statuses(output):
    return [(record.get("member"), record["status"]) for record in tool.records(output)]


@pytest.mark.parametrize("name", ["in.tar", "in.TAR.GZ", "in.tgz"])
@pytest.mark.parametrize("dialect", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT], ids=["gnu", "pax"])
def test_members_are_read_like_a_folders_files_in_the_archives_order(name, dialect):
    names = ["z.png", "./deep/" + "long" * 40 + ".PNG", "gr\u00fc\u00df.v2.png"]
    others = [("README", b"x"), ("._z.png", b"x"), (".hidden/a.png", b"x"), ("a.heic", b"x")]
    write_tar(name, [*zip(names, PNGS, strict=False), *others], format=dialect)
    assert (
        "passed over 1 member of formats that are not read: a.heic"
        in tool.run("normalize", name, *PIXELS, "--strict").stderr
    )
    assert np.array_equal(np.load("in.npy"), PICTURES[:3])
    tool.run("normalize", name, "out/", *PIXELS)
    for record, member, picture in zip(tool.records("out"), names, PICTURES, strict=False):
        assert (record["input"], record["member"]) == (name, member.removeprefix("./"))
        assert np.array_equal(np.load(f"out/{member[:-4]}.npy")[0], picture)


@pytest.mark.parametrize("flags", [[], ["--format=posix"], ["--format=v7"], ["--sparse", "--format=posix"], ["--gzip"]])
def test_gnu_tars_archives_with_their_labels(flags):
    Path("set").mkdir()
    for name, content in labelled(range(3)):
        Path("set", name).write_bytes(content)
    Path("set/003.pgm").write_bytes(b"P5 300 100 255 ")
    os.truncate("set/003.pgm", 15 + 300 * 100)
    order = sorted(os.listdir("set"), key=None if "--gzip" in flags else lambda name: (name[-3:], name))
    subprocess.run(["tar", "-cf", "in.tar", *flags, "-C", "set", *order], check=True)
    tool.run("normalize", "in.tar", "out.tar", *PIXELS, "--strict")
    members = members_of("out.tar")
    assert np.array_equal(array_in(members.pop("003.npy")), np.zeros((1, 100, 300, 3)))
    assert list(members) == [f"{n:03}.{kind}" for n in range(3) for kind in ("npy", "cls")]
    for n in range(3):
        assert (members[f"{n:03}.cls"], array_in(members[f"{n:03}.npy"]).tobytes()) == (
            b"%d" % n,
            PICTURES[n].tobytes(),
        )
    listed = subprocess.run(["tar", "-tf", "out.tar"], check=True, capture_output=True)
    assert (len(listed.stdout.split()), listed.stderr) == (7, b"")


@each_compression
def test_from_webdataset_to_webdataset(name):
    with webdataset.TarWriter(name) as writer:
        for n, png in enumerate(PNGS):
            writer.write(
                {"__key__": f"x/{n:04}", "png": png, "cls": n, "json": {"n": n}, "txt": "" if n else "caption"}
            )
    tool.run("letterbox", name, "out/", "--pack", 5, "--size", 16)
    archives = sorted(map(str, Path("out").glob("*.tar")))
    assert [len(members_of(archive)) for archive in archives] == [20, 20, 8]
    samples = list(webdataset.WebDataset(archives, shardshuffle=False).decode())
    assert [(sample["__key__"], sample["cls"], sample["json"]["n"]) for sample in samples] == [
        (f"x/{n:04}", n, n) for n in range(12)
    ]
    assert [sample["txt"] for sample in samples[:2]] == ["caption", ""]
    for sample, picture in zip(samples, PICTURES, strict=True):
        assert tool.differing(sample["npy"], references.ultralytics(picture[..., ::-1], (16, 16))) == 0


@each_compression
def test_clouds_and_annotations_in_archives(name):
    points = np.float32(np.random.default_rng(0).random((300, 4)) * [60, 30, 1, 1])
    annotations = (tool.SAMPLES / "annotations.json").read_bytes()
    write_tar(name, {"a.bin": points.tobytes(), "b.1.bin": points[:99].tobytes(), "set.json": annotations})
    tool.run("voxelize", name, "out.tar")
    members = members_of("out.tar")
    assert list(members) == [f"{key}{array}.npy" for key in ("a", "b_1") for array in ("", ".coords", ".num_points")]
    wanted = references.spconv(points, references.GRIDS["kitti-pillars"])
    assert not any(
        tool.differing(array_in(got), want) for got, want in zip(members.values(), wanted.values(), strict=False)
    )
    tool.run("voxelize", name, "out.npz")
    assert set(np.load("out.npz")["coords"][:, 0]) == {0, 1}

    tool.run("masks", name, "masks.tar")
    assert {record["member"] for record in tool.records("masks.tar")} == {"set.json"}
    for content, mask in zip(
        members_of("masks.tar").values(), references.semantic_masks(json.loads(annotations)), strict=True
    ):
        assert np.array_equal(tool.png(io.BytesIO(content)), mask)
    assert json.loads(Path("masks.tar.classes.json").read_text())["format"] == 1


@pytest.mark.parametrize("flags", [[], ["--format", "npz"], ["--format", "safetensors"], ["--format", "png"]])
def test_an_archive_has_a_folders_files_and_nothing_of_the_run(flags):
    arguments = "letterbox", tool.SAMPLES / "pictures", *flags
    tool.run(*arguments, "-o", "out/")
    planned = tool.run(*arguments, "-o", "out.tar", "--dry-run").stdout
    tool.run(*arguments, "-o", "out.tar", "-j", 3)
    tool.run(*arguments, "-o", "again.tar", "-j", 1, env={**os.environ, "TZ": "Asia/Tokyo", "LC_ALL": "C.UTF-8"})
    assert Path("out.tar").read_bytes() == Path("again.tar").read_bytes()
    assert planned == f"{Path('out.tar').stat().st_size}\tout.tar\n".encode()
    assert members_of("out.tar") == {
        path: content for path, content in tool.contents("out").items() if path != "manifest.jsonl"
    }
    with tarfile.open("out.tar") as archive:
        assert {(member.mtime, member.uid, member.uname, member.mode) for member in archive} == {(0, 0, "", 0o644)}


@pytest.mark.parametrize("output", [["out.tar"], ["out/", "--pack", "1"]])
@pytest.mark.parametrize("source", ["in", "in.tar"])
def test_a_clash_of_keys_fails(source, output):
    with tarfile.open(write_tar("in.tar", {"a.b.png": PNGS[0], "a_b.png": PNGS[1]})) as archive:
        archive.extractall("in")
    assert "would both have the key a_b" in tool.run("letterbox", source, *output, status=2).stderr
    assert not Path(output[0]).exists()


def test_root_tells_the_members_of_two_archives_apart():
    for name in ("a.tar", "b.tar.gz"):
        write_tar(name, labelled([0]))
    assert "--root" in tool.run("letterbox", "a.tar", "b.tar.gz", "-o", "out/", status=2).stderr
    tool.run("letterbox", "a.tar", "b.tar.gz", "-o", "out.tar", "--root", ".")
    assert list(members_of("out.tar")) == ["a/000.npy", "a/000.cls", "b/000.npy", "b/000.cls"]


def test_a_companion_never_takes_a_results_place_and_none_is_left_silently():
    write_tar("in.tar", {"a.png": PNGS[0], "a.npy": b"an embedding", "stray.cls": b"1"})
    assert "has another a.npy" in tool.run("letterbox", "in.tar", "out.tar", status=1).stderr
    assert "stray.cls" in tool.run("letterbox", "in.tar", "out.tar", "--format", "npz").stderr
    assert members_of("out.tar")["a.npy"] == b"an embedding"


@each_compression
def test_no_name_leads_out_of_the_folder_and_no_link_is_followed(name):
    Path("secret.png").write_bytes(PNGS[0])
    links = [link("soft.png", tarfile.SYMTYPE, "secret.png"), link("hard.png", tarfile.LNKTYPE, "../up.png")]
    write_tar(name, [("../up.png", PNGS[1]), (f"{Path.cwd()}/whole.png", PNGS[2]), *links])
    assert "soft.png: it is a link" in tool.run("letterbox", name, "out/", status=1).stderr
    assert [status for _, status in statuses("out")] == ["ok", "ok", "failed", "failed"]
    assert [path.parts[0] for path in Path().rglob("*.npy")] == ["out", "out"]


def test_an_archive_cut_anywhere_fails_and_keeps_its_whole_members():
    whole = write_tar("whole.tar", [(f"{n}.png", PNGS[n]) for n in range(3)], format=tarfile.GNU_FORMAT).read_bytes()
    assert len(PNGS[0]) < 512
    for size, wanted, cause in [
        (1024, [("0.png", "ok"), (None, "failed")], "cut short after 0.png"),
        (1100, [("0.png", "ok"), (None, "failed")], "cut short after 0.png"),
        (1600, [("0.png", "ok"), ("1.png", "failed")], "1.png: the archive is cut short within it"),
        (3072, [("0.png", "ok"), ("1.png", "ok"), ("2.png", "ok"), (None, "failed")], "cut short after 2.png"),
    ]:
        for name, content in [("in.tar", whole[:size]), ("in.tar.gz", gzip.compress(whole[:size]))]:
            Path(name).write_bytes(content)
            for output in (f"{name}{size}/", "out.tar"):
                assert cause in tool.run("letterbox", name, output, "--size", 4, status=1).stderr
                assert statuses(output) == wanted
            tool.run("letterbox", name, "out.npy", "--size", 4, status=1)
            assert not Path("out.npy").exists()


@pytest.mark.parametrize("dialect", ["gnu", "posix"])
def test_the_holes_of_a_sparse_member_are_zeros(dialect):
    for name, values in [("a.bin", 0), ("b.bin", 2048)]:
        tool.sparse_file(name, np.ones(values, "f4").tobytes(), 1 << 16)
    subprocess.run(["tar", "--sparse", f"--format={dialect}", "-cf", "in.tar", "a.bin", "b.bin"], check=True)
    tool.run("voxelize", "in.tar", "out/", "--features", "dynamic")
    for stem in "ab":
        assert np.load(f"out/{stem}.npz")["points"].tobytes() == Path(f"{stem}.bin").read_bytes()


def test_no_member_is_written_that_webdataset_would_skip():
    write_tar("in.tar", {f"{stem}.png": PNGS[0] for stem in ["__background__/a", "__b__", "c/__d__/e", "__/f"]})
    assert "__background__/a.png: WebDataset would skip it" in tool.run("letterbox", "in.tar", "o.tar", status=1).stderr
    keys = [sample["__key__"] for sample in webdataset.WebDataset("o.tar", shardshuffle=False)]
    assert [f"{key}.npy" for key in keys] == list(members_of("o.tar")) == ["__b__.npy", "c/__d__/e.npy", "__/f.npy"]


def test_damage_is_noticed():
    whole = write_tar("whole.tar", [(f"{n}.ppm", encoded(PICTURES[n], "PPM")) for n in range(3)]).read_bytes()
    stored = gzip.compress(whole, 0)
    long_name = write_tar("long.tar", {"a.png": PNGS[0], "b" * 120 + ".png": PNGS[1]}).read_bytes()
    for name, content, cause in [
        ("header.tar", whole[:1030] + b"?" + whole[1031:], "damaged or cut short after 0.ppm"),
        ("zeros.tar", whole[:1024] + bytes(512) + whole[1536:], "after 0.ppm"),
        ("name.tar", long_name.replace(b"134 path=", b"1?4 path="), "damaged or cut short after a.png"),
        ("pixel.tar.gz", stored[:600] + bytes([stored[600] ^ 1]) + stored[601:], "gzip stream is damaged"),
        ("end.tar.gz", stored[:-4], "cut short"),
        ("text.tar", b"some text" * 100, "not a tar archive"),
        ("empty.tar", bytes(10240), "it holds no .jpg"),
    ]:
        Path(name).write_bytes(content)
        assert cause in tool.run("letterbox", name, "out.npy", status=1).stderr, name
    Path("joined.tar").write_bytes(whole * 2)
    assert "6 images" in tool.run("letterbox", "joined.tar", "out.npy", "--size", 4).stderr


def test_a_failed_input_counts_in_its_archive_and_is_tried_again():
    write_tar("in.tar", [*labelled([0]), ("001.png", b"spoilt"), ("001.cls", b"1"), *labelled([2, 3, 4])])
    for wanted in ("4 images", "1 image written"):
        done = tool.run("letterbox", "in.tar", "out/", "--pack", 2, "--resume", status=1)
        assert wanted in done.stderr
    assert [list(members_of(f"out/00000{n}.tar"))[::2] for n in range(3)] == [
        ["000.npy"],
        ["002.npy", "003.npy"],
        ["004.npy"],
    ]


@each_compression
@pytest.mark.parametrize("flags", [[], ["--pack", "3"]])
def test_a_copied_archive_is_done_and_one_of_the_same_size_and_time_is_not(name, flags):
    def run_on(members):
        whole = write_tar("new.tar", members).read_bytes()
        Path("new.tar").write_bytes(gzip.compress(whole, 0, mtime=0) if name.endswith("gz") else whole)
        os.utime("new.tar", (1, 1))
        os.replace("new.tar", name)
        return tool.run("normalize", name, "out/", *flags, "--resume").stderr

    members = [
        (f"{n}.{kind}", content)
        for n in range(6)
        for kind, content in [("cls", b"0"), ("ppm", encoded(PICTURES[n], "PPM"))]
    ]
    run_on(members)
    assert "6 done before" in run_on(members)
    members[1] = "0.ppm", members[3][1]
    assert f"{3 if flags else 5} done before" in run_on(members)
    members[-2] = "5.cls", b"1"
    assert f"{3 if flags else 6} done before" in run_on(members)


@pytest.mark.parametrize(("flags", "shares"), [([], [7, 2, 3]), (["--pack", "5"], [5, 5, 2])])
def test_shards_take_whole_archives(flags, shares):
    inputs = [
        write_tar(name, labelled(numbers))
        for name, numbers in [("a.tar", range(7)), ("b.tgz", [7, 8]), ("c.tar", [9, 10, 11])]
    ]
    arguments = "letterbox", *inputs, "--size", 8, *flags
    tool.run(*arguments, "-o", "clean/")
    for _ in range(2):
        for shard, count in enumerate(shares):
            assert f"{count} images" in tool.run(*arguments, "-o", "out/", "--shard", f"{shard}/3").stderr
        tool.run("merge", "out")
        assert tool.contents("out") == tool.contents("clean")
    assert "12 done before" in tool.run(*arguments, "-o", "out/", "--resume").stderr


def test_packed_runs_do_not_replace_each_others_results():
    write_tar("a.tar", labelled(range(6)))
    write_tar("b.tar", labelled([7]))
    tool.run("letterbox", "a.tar", "out/", "--pack", 2)
    before = tool.contents("out")
    assert "do not add up" in tool.run("letterbox", "b.tar", "out/", "--pack", 2, status=2).stderr
    assert "--pack is 2 there and 3 here" in tool.run("letterbox", "a.tar", "out/", "--pack", 3, status=2).stderr
    assert (
        "would replace the input"
        in tool.run("normalize", "out/000000.tar", "out/", "--pack", 2, "--overwrite", status=2).stderr
    )
    assert tool.contents("out") == before
    for output in ("out/", "clean/"):
        tool.run("letterbox", "b.tar", output, "--pack", 2, "--overwrite")
    assert tool.contents("out") == tool.contents("clean")


@pytest.mark.parametrize(
    "arguments", [["out.tar", "--pack", "2"], ["out.tar", "--resume"], ["out.tar.gz"], ["-o", "in.tar"], ["other.tar"]]
)
def test_wrong_usage(arguments):
    for name in ("in.tar", "other.tar"):
        write_tar(name, labelled([0]))
    before = tool.contents(".")
    tool.run("letterbox", "in.tar", *arguments, status=2)
    assert tool.contents(".") == before


def test_a_folder_named_like_an_archive_stays_a_folder():
    shutil.copytree(tool.SAMPLES / "pictures", "in.tar")
    Path("out.tar").mkdir()
    tool.run("letterbox", "in.tar", "out.tar", "--size", 4)
    assert Path("out.tar/street.npy").exists()


def test_runs_that_are_killed_at_random_and_resumed_give_identical_archives():
    def write_inputs(draw):
        versions = [draw.choice([0, 0, 0, 1]) for _ in range(12)]
        for name, numbers in [("a.tar", range(7)), ("b.tar.gz", range(7, 12))]:
            write_tar(
                name,
                [
                    (f"{n}.{kind}", content)
                    for n in numbers
                    for kind, content in [("cls", b"%d" % versions[n]), ("png", PNGS[n - versions[n]])]
                ],
            )

    cut_short = 0
    histories = 3 if tool.IS_SANITIZED else 40
    for seed in range(histories):
        draw = random.Random(seed)
        for folder in ("out", "clean"):
            shutil.rmtree(folder, ignore_errors=True)
        inputs = ["a.tar", "b.tar.gz"]
        flags = "--size", 32, "--pack", draw.randint(1, 5), "--resume"
        write_inputs(draw)
        for _ in range(draw.randint(1, 4)):
            if draw.random() < 0.3:
                write_inputs(draw)
            number = draw.choice([signal.SIGKILL] * 3 + [signal.SIGTERM])
            stop = system_faults.signal_at(draw.choice(["rename", "unlink"]), draw.randint(1, 9), number)
            order = draw.sample(inputs, 2)  # Every sample then moves to another archive.
            done = tool.run(
                "letterbox", *order, "-o", "out/", *flags, "-j", draw.randint(1, 3), status=(0, -number), **stop
            )
            cut_short += done.returncode != 0
        for output in ("out/", "clean/"):
            tool.run("letterbox", *inputs, "-o", output, *flags)
        assert tool.contents("out") == tool.contents("clean"), seed
    assert cut_short >= histories // 2


@pytest.mark.parametrize("output", [["out.tar"], ["out", "--pack", "2"]])
@pytest.mark.parametrize("flags", [[], ["--format", "bin"], ["--format", "png"]])
def test_the_checking_commands_look_inside(output, flags):
    shutil.copytree(tool.SAMPLES / "pictures", "in")
    os.rename("in/park.jpg", "in/park.v2.jpg")
    for destination in (output, ["plain"]):
        tool.run("letterbox", "in", *destination, "--size", 32, *flags)
    lines = tool.run("digest", output[0]).stdout
    assert [line[:64] for line in lines.splitlines()] == [
        line[:64] for line in tool.run("digest", "plain").stdout.splitlines()
    ]
    tool.run("digest", "--check", "-", input=lines)
    tool.run("compare", output[0], "plain")
    assert len(tool.run("inspect", output[0], "--json").stdout.splitlines()) == 3
    for name, source in [("a.png", output[0]), ("b.png", "plain")]:
        tool.run("preview", source, name)
    assert np.array_equal(tool.png("a.png"), tool.png("b.png"))
    street = lines.splitlines()[-1][66:].decode()
    assert flags or b"--size 32" in tool.run("match", "in/street.jpg", street).stdout

    tool.run("letterbox", "in", *output, "--size", 32, *flags, "--pad-value", 0, "--overwrite")
    assert "street" in tool.run("compare", output[0], "plain", status=1).stdout.decode()
    tool.run("digest", "--check", "-", input=lines, status=1)


@each_compression
def test_every_input_gets_the_members_that_share_its_stem(name):
    names = [
        "s.bbox.json",
        "s.caption.txt",
        "s.cls",
        "s.depth.png",
        "s.e.json",
        "s.jpg",
        "s.png",
        "s.txt",
        "t.1.cls",
        "t.1.png",
        "t.2.cls",
        "t.2.png",
    ]
    write_tar(name, [(member, PNGS[0]) for member in names])
    assert "left behind" not in tool.run("letterbox", name, "out.tar", "--size", 4, "--keep-extension").stderr
    carried = ["npy", "bbox.json", "caption.txt", "cls", "e.json", "txt"]
    assert list(members_of("out.tar")) == [
        "s_depth_png.npy",
        *(f"s_{kind}.{suffix}" for kind in ("jpg", "png") for suffix in carried),
        *(f"t_{number}_png.{suffix}" for number in (1, 2) for suffix in ("npy", "cls")),
    ]


def test_a_sample_whose_label_is_cut_short_fails():
    whole = write_tar("in.tar", {"a.png": PNGS[0], "b.png": PNGS[1], "b.txt": b"a caption"}).read_bytes()
    Path("in.tar").write_bytes(whole[: whole.index(b"caption")])
    assert "b.png: it would lack b.txt" in tool.run("letterbox", "in.tar", "out.tar", status=1).stderr
    assert list(members_of("out.tar")) == ["a.npy"]


def test_a_resume_notices_the_label_beside_an_annotation_file():
    for label in (b"1", b"2"):
        write_tar("in.tar", {"a.json": Path(tool.write_coco("a.json", [])).read_bytes(), "a.cls": label})
        os.utime("in.tar", (1, 1))
        tool.run("masks", "in.tar", "out/", "--pack", 2, "--resume")
        assert members_of("out/000000.tar")["a.cls"] == label


def test_an_archive_that_is_replaced_during_the_run_is_not_misread():
    members = [(f"{n}.ppm", encoded(PICTURES[n], "PPM")) for n in range(3)]
    write_tar("in.tar", members)
    write_tar("new.tar", members[::-1])
    os.mkfifo("first.png")
    command = [tool.PROGRAM, "letterbox", "first.png", "in.tar", "-o", "out/", "-j", "1", "-q"]
    # Opening the pipe waits until the run has listed the archive.
    with subprocess.Popen(command) as process, open("first.png", "wb") as pipe:
        os.replace("new.tar", "in.tar")
        pipe.write(PNGS[0])
    assert process.returncode == 1
    assert [record.get("error") for record in tool.records("out")] == [None, *["it changed during the run"] * 3]


def test_two_packed_runs_cannot_write_to_one_folder_at_once():
    write_tar("in.tar", labelled([0]))
    os.mkfifo("first.png")
    command = [tool.PROGRAM, "letterbox", "first.png", "out/", "--pack", "2"]
    with subprocess.Popen(command) as process, open("first.png", "wb") as pipe:
        done = tool.run("letterbox", "in.tar", "out/", "--pack", 2, "--overwrite", status=(0, 2))
        pipe.write(PNGS[0])
    assert (process.returncode, done.returncode) == (0, 2)
    assert list(members_of("out/000000.tar")) == ["first.npy"]


def test_the_users_own_shards_are_not_replaced():
    Path("out").mkdir()
    for name in ("in.tar", "out/000001.tar", "other.tar"):
        write_tar(name, labelled(range(3)))
    Path("other.tar.jsonl").write_text('{"caption": 1}\n')
    before = tool.contents(".")
    assert "000001.tar is not on record" in tool.run("letterbox", "in.tar", "out/", "--pack", 2, status=2).stderr
    tool.run("letterbox", "in.tar", "other.tar", status=2)
    assert tool.contents(".") == before
    tool.run("letterbox", "in.tar", "out/", "--pack", 2, "--overwrite")
    shutil.rmtree("out/.tensorprep")
    tool.run("letterbox", "in.tar", "out/", "--pack", 2)


def test_an_input_archive_that_is_now_damaged_is_named_and_its_results_are_kept():
    whole = write_tar("in.tar", labelled(range(4))).read_bytes()
    tool.run("letterbox", "in.tar", "out/", "--pack", 2)
    before = tool.contents("out")
    Path("in.tar").write_bytes(whole[:2048])
    assert "in.tar: the archive is cut short" in tool.run("letterbox", "in.tar", "out/", "--pack", 2, status=2).stderr
    assert tool.contents("out") == before


def test_the_manifest_of_a_stopped_run_names_only_members_that_are_there():
    write_tar("in.tar", labelled(range(1, 7)))
    tool.run("letterbox", "in.tar", "out/", "--pack", 2)
    write_tar("in.tar", [*labelled([0, 1]), ("spoilt.png", b"x"), *labelled(range(2, 7))])
    tool.run("letterbox", "in.tar", "out/", "--pack", 2, "--fail-fast", status=1)
    outputs = [output for record in tool.records("out") for output in record["outputs"]]
    assert len(outputs) == 6
    assert all(output["member"] in members_of(f"out/{output['path']}") for output in outputs)


def test_compare_pairs_members_by_their_own_names_even_without_a_manifest():
    write_tar("in.tar", {"a/c.png": PNGS[0], "a.c.png": PNGS[1]})
    tool.run("letterbox", "in.tar", "out/", "--pack", 1, "--no-manifest")
    tool.run("letterbox", "in.tar", "out.tar")
    assert b"2 arrays" in tool.run("compare", "out", "out.tar").stdout
