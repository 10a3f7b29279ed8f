"""Folders that many runs share, on the file systems and under the limits of clusters."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import system_faults, tool

SMALL = ("--size", 4)
KILLED = -signal.SIGKILL


def write_pictures(*paths):
    for number, path in enumerate(map(Path, paths)):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"P5 1 1 255 " + bytes([number % 256]))


def pictures(count):
    write_pictures(*(f"in/{number:03}.pgm" for number in range(count)))
    return "letterbox", "in", *SMALL


def statuses(folder):
    return [(record["input"], record["status"]) for record in tool.records(folder)]


def test_a_missing_entry_that_renames_every_output():
    write_pictures("data/train/a.pgm", "data/train/b.pgm")
    Path("list").write_text("data/train/a.pgm\ndata/trian/b.pgm\n")
    arguments = "letterbox", "--list", "list", "out/", *SMALL, "--resume"
    assert re.search("hint: data/trian/b.pgm is missing.*--root", tool.run(*arguments, status=1).stderr)
    assert Path("out/train/a.npy").exists()
    Path("list").write_text("data/train/a.pgm\ndata/train/b.pgm\n")
    assert "already has the output out/train/a.npy" in tool.run(*arguments, "--strict", status=1).stderr
    assert "gets a second, out/a.npy" in tool.run(*arguments).stderr
    assert {status for _, status in statuses("out")} == {"ok"}
    os.unlink("data/train/a.pgm")
    assert "hint" not in tool.run(*arguments, status=1).stderr


@pytest.mark.parametrize("shards", [[], ["--shard", "0/1"]])
@pytest.mark.parametrize("change", ["deleted", "mended", "filled"])
def test_a_failure_goes_once_its_input_is_gone_or_succeeds(change, shards):
    job, good = ("masks", "in/a.json") if change == "mended" else ("letterbox", "in/a.pgm")
    Path("in").mkdir()
    Path("more").mkdir()
    tool.write_coco(good, []) if job == "masks" else write_pictures(good)
    bad = Path("more") if change == "filled" else Path("in/b" + Path(good).suffix)
    if change != "filled":
        bad.write_text("spoilt")
    arguments = job, "in", *["more"] * (change == "filled")
    tool.run(*arguments, "-o", "out", status=1)
    {
        "deleted": bad.unlink,
        "mended": lambda: tool.write_coco(bad, [], names=["b.jpg"]),
        "filled": lambda: write_pictures("more/b.pgm"),
    }[change]()
    tool.run(*arguments, "-o", "out", *shards)
    for _ in shards:
        tool.run("merge", "out")
    tool.run(*arguments, "-o", "fresh")
    assert tool.contents("out") == tool.contents("fresh")


def test_another_runs_failure_stays_and_a_repeated_merge_keeps_its_status():
    arguments = pictures(2)
    Path("bad.pgm").write_text("spoilt")
    tool.run("letterbox", "bad.pgm", "out/", *SMALL, status=1)
    tool.run(*arguments, "-o", "out", "--shard", "0/1")
    for _ in range(2):
        tool.run("merge", "out")
    assert ("bad.pgm", "failed") in statuses("out")


@pytest.mark.parametrize("command", ["digest out", "inspect out", "compare out out", "preview out a.png"])
def test_the_checking_commands_skip_loops(command):
    tool.run(*pictures(2), "-o", "out")
    before = tool.run(*command.split()).stdout
    for name in ("latest", "best"):
        Path("out", name).symlink_to(".")
    assert tool.run(*command.split(), timeout=20).stdout == before


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGUSR1, signal.SIGXCPU])
def test_a_hang_up_leaves_no_temporary_file(number):
    write_pictures("a.pgm")
    os.mkfifo("b.pgm")
    command = [tool.PROGRAM, "letterbox", "a.pgm", "b.pgm", "a.pgm", "-o", "out/all.npy", "-j", "1"]

    def heed():
        signal.signal(number, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    with subprocess.Popen(command, preexec_fn=heed) as process, open("b.pgm", "wb") as pipe:
        process.send_signal(number)
        pipe.write(Path("a.pgm").read_bytes())
    assert (process.returncode, os.listdir("out")) == (-number, [])


def test_preview_leaves_no_temporary_file():
    tool.run("letterbox", tool.SAMPLES / "pictures/park.jpg", "a.npy")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))}
    assert "File too large" in tool.run("preview", "a.npy", "out/a.png", status=3, **limit).stderr
    assert os.listdir("out") == []
    tool.run(
        "preview", "a.npy", "out/a.png", status=-signal.SIGTERM, **system_faults.signal_at("rename", 1, signal.SIGTERM)
    )
    assert os.listdir("out") == ["a.png"]


def test_a_restarted_shard_leaves_the_files_of_another_node_alone():
    arguments = *pictures(20), "-o", "out", "-j", 1
    tool.run(*arguments, "--shard", "0/2", status=KILLED, **system_faults.signal_at("rename", 3, locks="local"))
    paused = system_faults.signal_at("rename", 3, signal.SIGSTOP, locks="local")
    with subprocess.Popen([tool.PROGRAM, *map(str, arguments), "--shard", "1/2"], **paused) as other:
        os.waitpid(other.pid, os.WUNTRACED)
        try:
            assert len(list(Path("out").glob(".tensorprep-*"))) == 2
            tool.run(*arguments, "--shard", "0/2", "--resume", **system_faults.with_locks("local"))
            assert len(list(Path("out").glob(".tensorprep-*"))) == 1
        finally:
            other.send_signal(signal.SIGCONT)
    assert other.returncode == 0
    tool.run("merge", "out")
    tool.run(*pictures(20), "-o", "whole")
    assert tool.contents("out") == tool.contents("whole")


def test_a_file_system_without_locks():
    arguments = pictures(2)
    tool.run(*arguments, "-o", "want/a.bin")
    tool.run(*arguments, "-o", "got/a.bin", **system_faults.with_locks("absent"))
    assert tool.contents("got") == tool.contents("want")
    assert "offers flock" in tool.run(*arguments, "-o", "out/", status=3, **system_faults.with_locks("absent")).stderr


@pytest.mark.skipif(tool.IS_SANITIZED, reason="AddressSanitizer maps files itself")
def test_a_file_system_with_mandatory_locks():
    arguments = pictures(2)
    tool.run(*arguments, "-o", "want")
    tool.run(*arguments, "-o", "got", **system_faults.with_locks("mandatory"))
    assert tool.contents("got") == tool.contents("want")


@pytest.mark.parametrize(("limit", "threads"), [("100000 100000", 1), ("150000 100000", 2), ("max 100000", None)])
def test_the_default_threads_respect_a_cpu_quota(limit, threads):
    cores = len(os.sched_getaffinity(0))
    has_version_2 = re.search("^0::", Path("/proc/self/cgroup").read_text(), re.MULTILINE)
    if cores < 2 or not has_version_2 or subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("this needs two cores, control groups of version 2, and a mount namespace")
    script = f'mount -t tmpfs none /sys/fs/cgroup && echo {limit} >/sys/fs/cgroup/cpu.max && exec "$@"'
    command = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        script,
        "sh",
        tool.PROGRAM,
        *map(str, pictures(2)),
        "-o",
        "out",
        "--stats",
    ]
    assert f", {threads or cores} thread" in subprocess.run(command, capture_output=True, text=True).stderr
    assert ", 3 threads" in subprocess.run([*command, "-j", "3"], capture_output=True, text=True).stderr


def paths_touched_by(*arguments):
    tool.run(*arguments, **system_faults.preloaded(PATH_LOG="log"))
    return Path("log").read_text()


@pytest.mark.skipif(tool.IS_SANITIZED, reason="AddressSanitizer has a stat of its own")
def test_a_run_does_not_touch_each_file_of_the_runs_before_it():
    arguments = *pictures(30), "-o", "out"
    for shard in range(9):
        tool.run(*arguments, "--shard", f"{shard}/10")
    assert set(re.findall(r"(\d+)-of-10", paths_touched_by(*arguments, "--shard", "9/10"))) == {"9"}
    tool.run("merge", "out")
    os.unlink("log")
    os.unlink("out/007.npy")
    write_pictures("new.pgm")
    assert set(re.findall(r"(\w+)\.npy", paths_touched_by("letterbox", "new.pgm", "out", *SMALL))) <= {"new", "007"}
    assert len(tool.records("out")) == 30


def instructions(*arguments):
    """Unlike a time, this count does not depend on what else the machine is doing."""
    if tool.IS_SANITIZED or not shutil.which("valgrind"):
        pytest.skip("this needs valgrind, and a build without sanitizers")
    command = ["valgrind", "--tool=callgrind", tool.PROGRAM, *arguments]
    return int(
        re.search(r"Collected : (\d+)", subprocess.run(command, capture_output=True, text=True, check=True).stderr)[1]
    )


def test_the_work_of_compare_is_in_proportion_to_the_arrays():
    work = []
    for count in (500, 2000):
        np.savez("a.npz", **{f"a{number}": np.zeros(1) for number in range(count)})
        work.append(instructions("compare", "a.npz", "a.npz"))
    assert work[1] < 5 * work[0]


@pytest.mark.skipif("TENSORPREP_QUICK" in os.environ, reason="a quick build does not optimise this loop")
@pytest.mark.parametrize("dtype", ["f2", "f4", "u1", "i8"])
def test_inspect_does_little_for_each_value(dtype):
    values = (np.random.default_rng(1).random(1 << 21) * 100).astype(dtype)
    np.save("a.npy", values)
    np.save("twice.npy", np.r_[values, values])
    assert instructions("inspect", "twice.npy") - instructions("inspect", "a.npy") < 20 * len(values)
    [found] = json.loads(tool.run("inspect", "a.npy", "--json").stdout)["arrays"]
    assert np.array([found["min"], found["max"]], dtype).tolist() == [values.min(), values.max()]
    assert found["mean"] == pytest.approx(values.astype("f8").mean(), rel=1e-12)


def test_an_output_folder_that_is_moved_during_the_run():
    arguments = [tool.PROGRAM, *map(str, pictures(9)), "-o", "out", "-j", "1"]
    for step in (3, 9):
        paused = system_faults.signal_at("rename", step, signal.SIGSTOP)
        with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, **paused) as process:
            os.waitpid(process.pid, os.WUNTRACED)
            os.rename("out", f"moved{step}")
            process.send_signal(signal.SIGCONT)
            assert "out/ was moved or removed during the run" in process.stderr.read()
        assert (process.returncode, Path("out").exists()) == (3, False)


def test_a_stack_whose_folder_is_moved_leaves_no_temporary_file():
    arguments = [tool.PROGRAM, *map(str, pictures(9)), "-o", "out/stack.npy"]
    paused = system_faults.signal_at("rename", 1, signal.SIGSTOP)
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, **paused) as process:
        os.waitpid(process.pid, os.WUNTRACED)
        os.rename("out", "moved")
        process.send_signal(signal.SIGCONT)
        assert "its folder was moved or removed" in process.stderr.read()
    assert (process.returncode, list(Path("moved").glob(".*"))) == (3, [])


@pytest.mark.skipif(tool.IS_SANITIZED, reason="AddressSanitizer needs descriptors of its own")
@pytest.mark.parametrize("output", ["out/", "out.npy"])
@pytest.mark.parametrize("job", ["letterbox", "voxelize", "masks"])
def test_too_few_descriptors_are_named(job, output):
    source = {"letterbox": "pictures", "voxelize": "scan.pcd", "masks": "annotations.json"}[job]
    command = [tool.PROGRAM, job, tool.SAMPLES / source, output, *["--letterbox", "9"] * (job == "masks")]
    outcomes = set()
    for limit in range(4, 20):
        done = subprocess.run(["prlimit", f"--nofile={limit}", *command], capture_output=True, text=True)
        outcomes.add((done.returncode, "Too many open files; raise ulimit -n" in done.stderr))
    assert outcomes == {(3, True), (0, False)}


@pytest.mark.parametrize("kept_bytes", [0, 600])
def test_a_state_that_a_power_cut_filled_with_zeros(kept_bytes):
    arguments = *pictures(9), "-o", "out"
    tool.run(*arguments)
    want, state = tool.contents("out"), Path("out/.tensorprep/manifest.state")
    state.write_bytes(state.read_bytes()[:kept_bytes].ljust(state.stat().st_size, b"\0"))
    assert "manifest.state is damaged" in tool.run("letterbox", "in/008.pgm", "out", *SMALL, "--resume").stderr
    assert tool.contents("out") == want


def test_a_manifest_that_a_power_cut_filled_with_zeros():
    arguments = *pictures(9), "-o", "out", "--resume"
    for shard in ("0/2", "1/2"):
        tool.run(*arguments, "--shard", shard)
    first, whole = Path("out/manifest.0-of-2.jsonl"), Path("out/manifest.jsonl")
    first.write_bytes(bytes(first.stat().st_size))
    assert "shard 0 of 2 is damaged" in tool.run("merge", "out", status=1).stderr
    tool.run(*arguments, "--shard", "0/2")
    tool.run("merge", "out")
    want = whole.read_bytes()
    whole.write_bytes(want[:-99] + bytes(99))
    tool.run(*arguments)
    assert whole.read_bytes() == want


@pytest.mark.parametrize(("folder", "spelling"), [(".", "./data/x"), (".", "{}/data/x"), ("data", "x")])
def test_a_second_output_is_noticed_under_any_spelling(folder, spelling):
    write_pictures("data/x/a.pgm")
    tool.run("letterbox", "data", "out/", *SMALL)
    second = "letterbox", spelling.format(Path.cwd()), Path.cwd() / "out", *SMALL
    assert "already has the output" in tool.run(*second, cwd=folder).stderr


def test_a_failure_goes_once_its_input_succeeds_through_a_link():
    arguments = pictures(2)
    Path("in/001.pgm").write_text("damaged")
    tool.run(*arguments, "-o", "out", status=1)
    pictures(2)
    Path("link").symlink_to("in")
    tool.run("letterbox", "link", "out", *SMALL, "--resume")
    assert [status for _, status in statuses("out")] == ["ok", "ok"]


def test_raw_files_named_like_another_ones_array():
    write_pictures("in/a.pgm", "in/a.boxes.pgm")
    tool.run("letterbox", "in", "raw", *SMALL, "--format", "bin", "--no-manifest")
    tool.run("letterbox", "in", "typed", *SMALL)
    assert b"in 2 arrays" in tool.run("compare", "raw", "typed").stdout


def test_a_merge_that_is_killed_at_any_step_can_be_repeated():
    arguments = pictures(8)
    tool.run(*arguments, "-o", "whole")
    for shard in range(4):
        tool.run(*arguments, "-o", "sharded", "--shard", f"{shard}/4")
    kills = 0
    for call, count in [(call, count) for call in ("rename", "unlink") for count in range(1, 20)]:
        shutil.copytree("sharded", "out")
        done = subprocess.run([tool.PROGRAM, "merge", "out", "-q"], **system_faults.signal_at(call, count))
        kills += done.returncode == KILLED
        tool.run("merge", "out")
        assert tool.contents("out") == tool.contents("whole")
        shutil.rmtree("out")
    assert 10 < kills < 38


def test_no_name_steers_the_terminal():
    name = "a\x1b[2J\x9bb\\x41\t.pgm"
    write_pictures(f"in/{name}")
    tool.run("letterbox", "in", "out", *SMALL)
    result = f"out/{name[:-3]}npy"
    for arguments in (["digest", "out"], ["inspect", "out"], ["match", f"in/{name}", result]):
        assert not re.search("[\x1b\x9b]", tool.run(*arguments).stdout.decode())
    assert tool.run("digest", "--check", "-", input=tool.run("digest", "out").stdout).stdout.endswith(b": OK\n")
    printed = tool.run("match", f"in/{name}", result).stdout.decode().strip()
    subprocess.run(["bash", "-c", f"{tool.PROGRAM.parent}/{printed} again.npy"], check=True)


@pytest.mark.parametrize("flags", [[], ["--format", "bin"], ["--no-manifest"]])
def test_an_input_named_like_another_ones_array(flags):
    write_pictures("in/a.pgm", "in/a.boxes.pgm", "in/a.coords.pgm")
    tool.run("letterbox", "in", "out", *SMALL, *flags)
    tool.run("letterbox", "in", "packed", *SMALL, "--format", "npz")
    assert b"in 3 arrays" in tool.run("compare", "out", "packed").stdout
    for folder in ("out", "packed"):
        tool.run("preview", folder, f"{folder}.png", "--divisor", 255)
    assert tool.differing(np.sort(tool.png("out.png"), None), np.sort(tool.png("packed.png"), None)) == 0
