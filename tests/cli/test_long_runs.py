"""Runs that are killed, resumed, repeated, run at once, and sharded."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from support import tool

PARK = tool.SAMPLES / "pictures/park.jpg"
SMALL = ("--size", "32")


def make_inputs(job, count):
    """Returns the job's arguments but for the output. One input is bad."""
    Path("in/deep").mkdir(parents=True)
    if job == "masks":
        document = json.loads((tool.SAMPLES / "annotations.json").read_text())
        document["images"] = [
            {**document["images"][n % 3], "id": n + 1, "file_name": f"{n % 5}/{n}.jpg"} for n in range(8 * count)
        ]
        document["annotations"] = [
            {**entry, "id": 1000 * n + entry["id"], "image_id": entry["image_id"] + 3 * n}
            for n in range(count)
            for entry in document["annotations"]
        ]
        document["annotations"][40]["segmentation"] = "bad"
        Path("in/a.json").write_text(json.dumps(document))
        return [job, "in/a.json"]
    source = tool.SAMPLES / "scan.pcd" if job == "voxelize" else PARK
    for number in range(count):
        Path(f"in/{'deep/' * (number % 2)}{number:03}{source.suffix}").symlink_to(source)
    Path(f"in/bad{source.suffix}").write_bytes(b"nothing")
    return [
        job,
        "in",
        *{
            "voxelize": ["--format", "npy", "--features", "mean"],
            "letterbox": ["--size", "96"],
            "normalize": ["--crop", "96"],
        }[job],
    ]


def start(*arguments):
    """With SIGINT heeded even if the tests themselves run as a background job, which ignores it."""
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen([tool.PROGRAM, *map(str, arguments)], stderr=subprocess.PIPE, text=True, preexec_fn=heed)


def wait_for_a_record(folder):
    deadline = time.monotonic() + 60
    while not any(b'"ok"' in path.read_bytes() for path in Path(folder).glob(".tensorprep/*.journal")):
        assert time.monotonic() < deadline
        time.sleep(0.001)


@pytest.mark.parametrize("job", ["letterbox", "normalize", "voxelize", "masks"])
def test_a_run_killed_at_any_moment_resumes_to_the_same_bytes(job):
    arguments = make_inputs(job, 40)
    began = time.monotonic()
    tool.run(*arguments, "-o", "whole", status=1)
    duration = time.monotonic() - began
    whole, moments, cut_short = tool.contents("whole"), random.Random(job), 0
    for _ in range(50):
        shutil.rmtree("out", ignore_errors=True)
        for again in [[], ["--resume"]][: moments.choice([1, 1, 2])]:
            with start(*arguments, "-o", "out", *again) as process:
                time.sleep(moments.uniform(0, duration))
                process.kill()
            left = {name: content for name, content in tool.contents("out").items() if ".tensorprep-" not in name}
            assert [name for name, content in left.items() if content != whole[name]] == []
            cut_short += 0 < len(left) < len(whole)
        tool.run(*arguments, "-o", "out", "--resume", status=1)
        assert tool.contents("out") == whole
        assert sorted(os.listdir("out/.tensorprep")) == ["lock", "manifest.state"]
    assert cut_short >= 5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_and_leaves_it_resumable(number):
    arguments = make_inputs("letterbox", 500)
    with start(*arguments, "-o", "out", "-j", "1") as process:
        wait_for_a_record("out")
        process.send_signal(number)
        assert "interrupted with" in process.stderr.read()
    assert process.returncode == -number
    done = len(tool.records("out"))
    assert 0 < done == len(tool.contents("out")) - 1 < 500
    assert f"{done} done before" in tool.run(*arguments, "-o", "out", "--resume", status=1).stderr
    tool.run(*arguments, "-o", "whole", status=1)
    assert tool.contents("out") == tool.contents("whole")


def test_a_stopped_run_does_not_pass_for_done_as_the_first_process_of_a_container():
    container = ["unshare", "--pid", "--fork", "--kill-child"]
    if subprocess.run([*container, "true"], capture_output=True).returncode != 0:
        pytest.skip("namespaces are not allowed here")
    arguments = make_inputs("letterbox", 500)
    with subprocess.Popen([*container, tool.PROGRAM, *arguments, "-o", "out", "-j", "1"]) as process:
        wait_for_a_record("out")
        os.kill(int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()), signal.SIGTERM)
    assert process.returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_stack_leaves_the_older_one(number):
    Path("out").mkdir()
    tool.run("letterbox", PARK, "out/all.npy")
    older = tool.contents("out")
    Path("list").write_text(f"{PARK}\n" * 5000)
    with start("letterbox", "--list", "list", "out/all.npy", "--size", "128") as process:
        while not any(path.stat().st_size for path in Path("out").glob(".tensorprep-*")):
            assert process.poll() is None
        process.send_signal(number)
    assert older.items() <= tool.contents("out").items()
    if number == signal.SIGKILL:
        tool.run("letterbox", PARK, "out/all.npy")
    assert tool.contents("out") == older


def test_resume_redoes_only_what_changed():
    Path("in").mkdir()
    for name in "abcde":
        shutil.copy(PARK, f"in/{name}.jpg")
    tool.run("letterbox", "in", "out", *SMALL)
    before = {name: os.stat(f"out/{name}.npy").st_mtime_ns for name in "abcde"}
    os.unlink("out/a.npy")
    os.truncate("out/b.npy", 200)
    shutil.copy(tool.SAMPLES / "pictures/street.jpg", "in/c.jpg")
    os.utime("in/d.jpg", (1, 1))
    assert "4 images written" in tool.run("letterbox", "in", "out", *SMALL, "--resume").stderr
    assert os.stat("out/e.npy").st_mtime_ns == before["e"]
    tool.run("letterbox", "in", "whole", *SMALL)
    assert tool.contents("out") == tool.contents("whole")


def test_a_killed_overwrite_is_not_taken_for_the_older_run():
    arguments = make_inputs("letterbox", 300)
    tool.run(*arguments, "-o", "out", status=1)
    older = tool.contents("out")
    with start(*arguments, "-o", "out", "--channels", "bgr", "--overwrite", "-j", "1") as process:
        wait_for_a_record("out")
        process.kill()
    assert "other settings" in tool.run(*arguments, "-o", "out", "--resume", status=2).stderr
    tool.run(*arguments, "-o", "out", "--resume", "--overwrite", status=1)
    assert tool.contents("out") == older


@pytest.fixture
def small_disk():
    Path("disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=12M", "none", "disk"], capture_output=True).returncode != 0:
        pytest.skip("this user may not mount a file system")
    path = Path("disk").resolve()
    yield
    subprocess.run(["umount", path], check=True)


@pytest.mark.parametrize("output", ["disk/out/", "disk/out.npz"])
def test_a_full_disk_is_status_3_and_older_outputs_stay_whole(output, small_disk):
    tool.run("letterbox", PARK, output)
    older = tool.contents("disk")
    arguments = "letterbox", tool.SAMPLES / "pictures", "-o", output
    assert "No space left on device" in tool.run(*arguments, "-j", "1", status=3).stderr
    left = tool.contents("disk")
    assert older.items() <= left.items()
    assert all(np.load(f"disk/{name}").shape == (1, 3, 640, 640) for name in left.keys() - older.keys())
    if output.endswith("/"):
        subprocess.run(["mount", "-o", "remount,size=40M", "disk"], check=True)
        tool.run(*arguments, "--resume")
        assert len(tool.records(output)) == 3


def test_other_failures_to_write_are_status_3():
    tool.run("letterbox", PARK, "out.bin", *SMALL)
    older = tool.contents(".")
    limited = tool.run(
        "letterbox",
        PARK,
        "out.bin",
        status=3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99999, 99999)),
    )
    assert ("cannot write out.bin: File too large" in limited.stderr, tool.contents(".")) == (True, older)
    assert "Not a directory" in tool.run("letterbox", PARK, "out.bin/folder/", status=3).stderr
    assert "cannot write /proc/out/" in tool.run("letterbox", PARK, "/proc/out/", status=3).stderr
    with open("/dev/full", "wb") as full:
        assert (
            subprocess.run(
                [tool.PROGRAM, "letterbox", PARK, "-", "-q"], stdout=full, stderr=subprocess.DEVNULL
            ).returncode
            == 3
        )


@pytest.mark.parametrize("at_once", [1, 12])
def test_runs_into_one_folder_add_up(at_once):
    arguments = make_inputs("letterbox", 47)
    tool.run(*arguments, "-o", "whole", status=1)
    files = [record["input"] for record in tool.records("whole")]
    random.Random(1).shuffle(files)
    command = [
        "xargs",
        "-P",
        str(at_once),
        "-n",
        "1",
        tool.PROGRAM,
        "letterbox",
        *arguments[2:],
        "--root",
        "in",
        "-q",
        "-o",
        "out",
    ]
    assert subprocess.run(command, input="\n".join(files), text=True, capture_output=True).stderr.count("\n") == 1
    assert tool.contents("out") == tool.contents("whole")


@pytest.mark.parametrize("keeps_state", [True, False])
def test_other_settings_or_another_input_need_overwrite(keeps_state):
    for name in ("a.jpg", "a.png", "b.jpg"):
        shutil.copy(PARK, name)
    tool.run("letterbox", "a.jpg", "b.jpg", "-o", "out", *SMALL)
    if not keeps_state:
        shutil.rmtree("out/.tensorprep")
    older = tool.contents("out")
    assert "other settings" in tool.run("letterbox", "b.jpg", "out", status=2).stderr
    assert "came from a.jpg" in tool.run("letterbox", "a.png", "out", *SMALL, status=2).stderr
    assert tool.contents("out") == older
    tool.run("letterbox", "./b.jpg", "out", *SMALL)
    tool.run("letterbox", "a.png", "out", *SMALL, "--overwrite")
    assert [record["input"] for record in tool.records("out")] == ["./b.jpg", "a.png"]
    tool.run("letterbox", "b.jpg", "out", "--overwrite")
    assert [record["input"] for record in tool.records("out")] == ["b.jpg"]
    for path in Path("out").glob("[!.]*"):
        path.unlink()
    tool.run("letterbox", "a.jpg", "out", *SMALL)


def test_a_live_run_keeps_its_outputs_and_settings():
    arguments = make_inputs("letterbox", 400)
    shutil.copy(PARK, "398.png")
    with start(*arguments, "-o", "out", "-j", "1") as process:
        wait_for_a_record("out")
        process.send_signal(signal.SIGSTOP)
        try:
            assert (
                "another run" in tool.run("letterbox", "398.png", "out", *arguments[2:], "--overwrite", status=2).stderr
            )
            assert "another run" in tool.run("letterbox", PARK, "out", "--overwrite", status=2).stderr
            tool.run("letterbox", PARK, "out", *arguments[2:])
        finally:
            process.send_signal(signal.SIGCONT)
        process.stderr.read()
    assert len(tool.records("out")) == 402


@pytest.mark.parametrize("job", ["letterbox", "voxelize", "masks"])
@pytest.mark.parametrize("count", [1, 3, 12])
def test_merged_shards_equal_the_unsharded_run(job, count):
    arguments = make_inputs(job, 8)
    tool.run(*arguments, "-o", "whole", status=1)
    processes = [start(*arguments, "-o", "out", "--shard", f"{index}/{count}") for index in range(count)]
    assert sorted(process.communicate() and process.returncode for process in processes) == [0] * (count - 1) + [1]
    assert Path(f"out/manifest.0-of-{count}.jsonl").exists()
    for _ in range(2):
        assert "1 failed" in tool.run("merge", "out", status=1).stderr
        assert tool.contents("out") == tool.contents("whole")
    assert " 0 " in tool.run(*arguments, "-o", "out", "--resume", status=1).stderr.splitlines()[-1]


def test_merge_names_missing_and_mismatched_shards():
    arguments = [*make_inputs("letterbox", 12), "-o", "out"]
    os.unlink("in/bad.jpg")
    for index in (0, 2, 5):
        tool.run(*arguments, "--shard", f"{index}/6")
    assert (
        "shard 1 of 6 is missing or unfinished; shards 3 to 4 of 6 are missing"
        in tool.run("merge", "out", status=1).stderr
    )
    tool.run(*arguments[:-1], "elsewhere", "--shard", "1/6", "--dtype", "f16")
    shutil.copy("elsewhere/manifest.1-of-6.jsonl", "out")
    os.rename("in/000.jpg", "in/000.png")
    tool.run(*arguments[:-1], "later", "--shard", "3/6")
    shutil.copy("later/manifest.3-of-6.jsonl", "out")
    message = tool.run("merge", "out", status=1).stderr
    assert "shard 1 of 6 ran with settings other" in message
    assert "shard 3 of 6 ran with inputs other" in message
    assert not Path("out/manifest.jsonl").exists()

    os.rename("in/000.png", "in/000.jpg")
    for index in range(6):
        tool.run(*arguments, "--shard", f"{index}/6")
    os.unlink("out/002.npy")
    assert "shard 0 of 6 lacks its output 002.npy" in tool.run("merge", "out", status=1).stderr
    tool.run(*arguments, "--shard", "0/6", "--resume")
    shutil.rmtree("out/.tensorprep")
    tool.run("merge", "out")
    assert len(tool.records("out")) == 12


def two_folders():
    """With the same names, and other pictures."""
    for folder, picture in [("A", PARK), ("B", tool.SAMPLES / "pictures/street.jpg")]:
        Path(folder).mkdir()
        for name in "xy":
            shutil.copy(picture, f"{folder}/{name}.jpg")
        tool.run("letterbox", folder, f"whole_{folder}", *SMALL)


def test_the_same_relative_path_from_elsewhere_is_another_input():
    two_folders()
    tool.run("letterbox", "x.jpg", "../out", *SMALL, cwd="A")
    assert "another working folder" in tool.run("letterbox", "x.jpg", "../out", *SMALL, cwd="B", status=2).stderr
    os.rename("A", "moved")
    assert "1 done before" in tool.run("letterbox", "x.jpg", "../out", *SMALL, "--resume", cwd="moved").stderr


def test_unmerged_shards_are_guarded_and_never_outrank_a_later_run():
    two_folders()
    tool.run("letterbox", "A", "out", *SMALL, "--shard", "0/1")
    for shard in (["--shard", "0/2"], ["--shard", "0/1"], []):
        assert "came from A/x.jpg" in tool.run("letterbox", "B", "out", *SMALL, *shard, status=2).stderr
    tool.run("letterbox", "B", "out", *SMALL, "--overwrite")
    assert tool.contents("out") == tool.contents("whole_B")
    tool.run("letterbox", "A", "out", *SMALL, "--resume", "--overwrite")
    assert tool.contents("out") == tool.contents("whole_A")


def test_sharded_runs_add_up_and_may_change_their_count():
    two_folders()
    for folder, shard in [("A", "0/2"), ("A", "1/2"), ("B", "1/3"), ("B", "0/2"), ("B", "1/2")]:
        tool.run("letterbox", folder, "out", *SMALL, "--root", ".", "--shard", shard, "--resume")
    tool.run("merge", "out", "--shards", "2")
    assert [record["input"] for record in tool.records("out")] == ["A/x.jpg", "A/y.jpg", "B/x.jpg", "B/y.jpg"]
    assert "none of the 2 shards" in tool.run("merge", "out", "--shards", "2", status=1).stderr
    assert "no shard has finished" in tool.run("merge", "whole_A", status=1).stderr


def test_no_manifest_leaves_no_false_one():
    two_folders()
    tool.run("letterbox", "B", "whole_A", *SMALL, "--overwrite", "--no-manifest")
    assert sorted(tool.contents("whole_A")) == ["x.npy", "y.npy"]


def test_a_signal_ends_a_run_that_waits_on_its_reader():
    with subprocess.Popen([tool.PROGRAM, "letterbox", PARK, "-"], stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM


def test_a_resume_with_nothing_to_do_still_mends_and_orders_the_manifest():
    two_folders()
    whole = tool.contents("whole_A")
    os.truncate("whole_A/manifest.jsonl", 100)
    tool.run("letterbox", "A", "whole_A", *SMALL, "--resume")
    assert tool.contents("whole_A") == whole
    tool.run("letterbox", "A/y.jpg", "A/x.jpg", "-o", "whole_A", *SMALL, "--resume")
    assert [record["input"] for record in tool.records("whole_A")] == ["A/y.jpg", "A/x.jpg"]
