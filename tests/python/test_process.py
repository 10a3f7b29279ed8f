"""The module among threads, forks and signals. Each script runs in a process of its own, so a hang is a failure."""

import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tensorprep as tp
from support import tool
from support.python_calls import PICTURES, assert_same_arrays, of_program

START = f"""
import multiprocessing, os, sys, threading, time
import numpy as np
import tensorprep as tp
PICTURES = {list(map(str, PICTURES))}
# A sample takes milliseconds, and all of them take minutes.
ENDLESS = [np.zeros((3000, 3000, 3), np.uint8)] * 50000
"""


def start(script):
    Path("script.py").write_text(START + textwrap.dedent(script))
    return subprocess.Popen([sys.executable, "script.py"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process):
    try:
        printed, errors = process.communicate(timeout=30)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return printed.split()


def test_threads_share_the_module():
    want = {size: of_program("letterbox", *PICTURES, "--size", size)[0] for size in (16, 24, 32)}
    sizes = [*want] * 20
    with ThreadPoolExecutor(6) as threads:
        for size, result in zip(sizes, threads.map(lambda size: tp.letterbox(PICTURES, size=size), sizes), strict=True):
            assert_same_arrays(result, want[size])


@pytest.mark.parametrize(
    "work",
    [
        "tp.normalize(ENDLESS, size=2, jobs=1)",
        "tp.normalize(ENDLESS, size=2, jobs=3)",
        "list(tp.Loader(ENDLESS, size=2, batch_size=20000))",
    ],
)
def test_other_threads_run_and_ctrl_c_stops_the_work(work):
    process = start(f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(1, lambda: print("working", flush=True)).start()
        try:
            {work}
        except KeyboardInterrupt:
            print("stopped", len(tp.normalize(PICTURES, size=2, jobs=3)["images"]))
        """)
    assert process.stdout.readline() == "working\n"
    process.send_signal(signal.SIGINT)
    assert finish(process) == ["stopped", "3"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_of_a_parent_that_is_at_work(method):
    want = of_program("letterbox", *PICTURES, "--size", 32)[0]["images"]
    process = start(f"""
        import hashlib
        loader = tp.Loader(PICTURES, job="letterbox", size=32)
        def work(_):
            results = tp.letterbox(PICTURES, size=32), next(iter(loader))
            return [hashlib.sha256(result["images"]).hexdigest()[:32] for result in results]
        if __name__ == "__main__":
            work(0)
            unfinished = iter(tp.Loader(PICTURES * 1000, size=32, batch_size=30))
            next(unfinished)
            with multiprocessing.get_context("{method}").Pool(2, maxtasksperchild=1) as pool:
                print(*{{digest for digests in pool.map(work, range(4), 1) for digest in digests}})
            next(unfinished)
        """)
    assert finish(process) == [tool.digest(want).split()[-1]]


def test_a_forked_child_refuses_its_parents_iteration_and_ends_cleanly():
    process = start("""
        held = tp.letterbox(PICTURES)
        batches = iter(tp.Loader(PICTURES * 100, size=32, batch_size=3))
        next(batches)
        if os.fork() == 0:
            try:
                next(batches)
            except RuntimeError:
                print("refused")
            sys.exit(0)
        print(os.wait()[1], len(list(batches)))
        """)
    assert finish(process) == ["refused", "0", "99"]


def test_a_forked_child_reads_a_compressed_archive_from_a_position_of_its_own():
    process = start("""
        import tarfile
        with tarfile.open("in.tar.gz", "w:gz") as archive:
            for number in range(60):
                archive.add(PICTURES[0], f"{number}.jpg")
        loader = tp.Loader("in.tar.gz", size=8, batch_size=1)
        batches = iter(loader)
        next(batches)
        if os.fork() == 0:
            loader.load_state_dict(loader.state_dict() | {"batches_done": 30})
            print(len(list(loader)), flush=True)
            os._exit(0)
        print(os.wait()[1], len(list(batches)))
        """)
    assert finish(process) == ["30", "0", "59"]


def test_a_thread_can_train_on_after_the_main_thread():
    process = start("""
        batches = iter(tp.Loader(PICTURES * 10, size=8, batch_size=1))
        next(batches)
        threading.Thread(target=lambda: print(threading.main_thread().join() or len(list(batches)))).start()
        """)
    assert finish(process) == ["29"]


def test_python_can_end_in_the_middle_of_work():
    process = start("""
        batches = iter(tp.Loader(PICTURES * 100, size=32))
        next(batches)
        threading.Thread(target=lambda: tp.normalize(ENDLESS[:5000], size=2), daemon=True).start()
        def small_calls():
            while True:
                tp.normalize(PICTURES[0], size=2)
        threading.Thread(target=small_calls, daemon=True).start()
        time.sleep(0.3)
        print("done")
        """)
    assert finish(process) == ["done"]


def test_without_a_gpu_cuda_is_a_device_error():
    process = start("""
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        try:
            tp.letterbox(PICTURES, device="cuda")
        except tp.DeviceError as error:
            print(error)
        """)
    assert finish(process)[:3] == ["no", "usable", "GPU:"]
