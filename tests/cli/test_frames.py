"""Frames from pipes and files. tests/conformance has OpenCV's conversion under each filter."""

import io
import os
import signal
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from support import references, tool
from support.containers import PIXELS, decoded, encoded, ffmpeg, members_of, noise, output_of

FRAMES = noise(5)
PLANES = np.random.default_rng(1).integers(0, 256, (5, 12, 12), "u1")  # Of 12x8 in 4:2:0.
RGB_OF_PLANES = [cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420) for planes in PLANES]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def y4m(header="W12 H8 F25:1 Ip C420jpeg"):
    return [
        f"YUV4MPEG2 {header}\n".encode() * (n == 0) + b"FRAME\n" + planes.tobytes() for n, planes in enumerate(PLANES)
    ]


JPEGS = [encoded(frame, "JPEG") for frame in FRAMES]
# For each kind of stream: a name for its file, its flags, its bytes frame by frame, and its pixels.
STREAMS = {
    "raw": ("a.rgb", ["--raw", "12x8:rgb24"], [frame.tobytes() for frame in FRAMES], FRAMES),
    "bgr": ("a.raw", ["--raw", "12x8:bgr24"], [frame[..., ::-1].tobytes() for frame in FRAMES], FRAMES),
    "gray": ("a.y", ["--raw", "12x8:gray"], [frame[..., 0].tobytes() for frame in FRAMES], FRAMES[..., [0, 0, 0]]),
    "y4m": ("a.Y4M", [], y4m(), RGB_OF_PLANES),
    "jpeg": ("a.mjpeg", [], JPEGS, [decoded(jpeg) for jpeg in JPEGS]),
    "multipart": (
        "a.mjpg",
        [],
        [b"\r\n"[: 2 * n] + b"--x\r\nContent-Type: image/jpeg\r\n\r\n" + jpeg for n, jpeg in enumerate(JPEGS)],
        [decoded(jpeg) for jpeg in JPEGS],
    ),
    "png": ("a.mjpeg", [], [encoded(frame) for frame in FRAMES], FRAMES),
    "ppm": ("a.mjpeg", [], [encoded(frame, "PPM") for frame in FRAMES], FRAMES),
    "text": (
        "a.mjpeg",
        [],
        [f"P3 12 8 #\n255 {' '.join(map(str, frame.flat))}\n".encode() for frame in FRAMES],
        FRAMES,
    ),
    "npy": ("a.npy", [], [npy(FRAMES)[:128] * (n == 0) + frame.tobytes() for n, frame in enumerate(FRAMES)], FRAMES),
}
each_stream = pytest.mark.parametrize(("name", "flags", "pieces", "pixels"), STREAMS.values(), ids=STREAMS)


def started(*arguments):
    return subprocess.Popen(
        [tool.PROGRAM, *map(str, arguments)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


@pytest.fixture(autouse=True)
def no_test_hangs():
    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(60)
    yield
    signal.alarm(0)


@each_stream
@pytest.mark.parametrize("is_piped", [False, True])
def test_each_frame_is_a_row_a_file_or_a_member(name, flags, pieces, pixels, is_piped):
    Path(name).write_bytes(b"".join(pieces))
    source, stem, options = ("-", "stdin", {"input": b"".join(pieces)}) if is_piped else (name, "a", {})
    for output in ("out.npy", "out/", "out.tar"):
        tool.run("normalize", source, output, *flags, *PIXELS, "--strict", **options)
        assert [(record["input"], record["frame"]) for record in tool.records(output)] == [
            (source, n) for n in range(5)
        ]
    assert np.array_equal(np.load("out.npy"), pixels)
    wanted = {f"{stem}/{n:06}.npy": npy(np.array([frame])) for n, frame in enumerate(pixels)}
    assert members_of("out.tar") == wanted
    assert tool.contents("out").keys() - wanted.keys() == {"manifest.jsonl"}
    assert all(Path("out", path).read_bytes() == content for path, content in wanted.items())


@each_stream
@pytest.mark.parametrize("threads", [1, 4])
def test_a_co_process_gets_each_answer_before_it_sends_the_next_frame(name, flags, pieces, pixels, threads):
    with started("normalize", "-", "-", *flags, *PIXELS, "-j", threads) as process:
        for piece, wanted in zip(pieces, pixels, strict=True):
            process.stdin.write(piece)
            process.stdin.flush()
            assert process.stdout.read(wanted.size) == wanted.tobytes()
        process.stdin.close()
        assert (process.stdout.read(), process.wait()) == (b"", 0)


@each_stream
@pytest.mark.parametrize("is_piped", [False, True])
def test_a_last_frame_that_is_cut_short_fails(name, flags, pieces, pixels, is_piped):
    Path(name).write_bytes(b"".join(pieces)[:-20])
    source, options = ("-", {"input": Path(name).read_bytes()}) if is_piped else (name, {})
    message = tool.run("normalize", source, "out.npy", *flags, *PIXELS, status=1, **options).stderr
    assert f"{'standard input' if is_piped else name}: frame 4: the input is cut short" in message
    assert not Path("out.npy").exists()
    tool.run("normalize", source, "out.npy", *flags, *PIXELS, "--skip-failed", status=1, **options)
    assert np.array_equal(np.load("out.npy"), pixels[:4])
    tool.run("normalize", source, "out/", *flags, status=1, **options)
    assert [record["status"] for record in tool.records("out")] == ["ok"] * 4 + ["failed"]


@pytest.mark.parametrize("damaged", [JPEGS[2][:-30], b"no picture", b"\1" + JPEGS[2][1:]], ids=["end", "all", "start"])
def test_a_damaged_jpeg_fails_alone_and_shifts_no_frame(damaged):
    stream = b"".join([*JPEGS[:2], damaged, *JPEGS[3:]])
    assert "frame 2: " in tool.run("normalize", "-", "out/", *PIXELS, input=stream, status=1).stderr
    assert [record["status"] for record in tool.records("out")] == ["ok", "ok", "failed", "ok", "ok"]
    assert np.array_equal(np.load("out/stdin/000003.npy")[0], decoded(JPEGS[3]))


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_picture_that_is_cut_anywhere_takes_no_other_with_it(kind):
    pictures = [encoded(frame, kind) for frame in FRAMES]
    cuts = range(8, len(pictures[1]) - 4)
    stream = b"".join(pictures[0] + pictures[1][:size] for size in cuts) + pictures[0]
    tool.run("normalize", "-", "out.npy", *PIXELS, "--skip-failed", input=stream, status=1)
    records = tool.records("out.npy")
    assert len(records) == 2 * len(cuts) + 1
    assert np.array_equal(
        np.load("out.npy")[[record["row"] for record in records[::2]]], [decoded(pictures[0])] * (len(cuts) + 1)
    )


@pytest.mark.parametrize("flags", [[], ["--pack", "2"]])
def test_a_run_that_has_not_seen_the_end_removes_no_older_frames(flags):
    tool.run("letterbox", "-", "out/", *flags, input=b"".join(y4m()))
    before = tool.contents("out").keys()
    tool.run("letterbox", "-", "out/", *flags, input=b"".join(y4m()[:1]) + b"DAMAGE\n", status=1)
    tool.run(
        "letterbox", "-", "out/", *flags, "--fail-fast", "-j", 1, input=JPEGS[0] + JPEGS[1][:-30] + JPEGS[2], status=1
    )
    assert tool.contents("out").keys() == before


def test_a_users_picture_among_older_frames_is_neither_replaced_nor_removed():
    tool.run("letterbox", "-", "out/", "--format", "png", input=b"".join(JPEGS))
    Path("out/stdin/000003.png").write_bytes(encoded(FRAMES[0]))
    tool.run("letterbox", "-", "out/", "--format", "png", input=b"".join(JPEGS), status=2)
    tool.run("letterbox", "-", "out/", "--format", "png", input=JPEGS[0])
    assert np.array_equal(tool.png("out/stdin/000003.png"), FRAMES[0])


def test_a_jpegs_own_parts_and_padding_are_no_frames():
    with_preview = encoded(FRAMES[0], "MPO", save_all=True, append_images=[Image.fromarray(FRAMES[1])])
    tool.run("normalize", "-", "out.npy", *PIXELS, input=with_preview * 2 + bytes(700) + JPEGS[2] + b"\r\n")
    assert np.array_equal(np.load("out.npy"), [decoded(with_preview)] * 2 + [decoded(JPEGS[2])])


def test_real_photographs_with_their_thumbnails_are_a_frame_each(data):
    files = sorted(data.glob("images/*/*.jpg"))
    stream = b"".join(path.read_bytes() for path in files)
    piped = tool.run("letterbox", "-", "-", "--size", 16, input=stream).stdout
    assert piped == tool.run("letterbox", *files, "-o", "-", "--size", 16).stdout


def test_a_jpg_and_an_mjpeg_of_one_frame_stay_one_picture():
    Path("a.jpg").write_bytes(b"".join(JPEGS))
    Path("b.mjpeg").write_bytes(JPEGS[0] + b"a trailer")
    tool.run("letterbox", "a.jpg", "b.mjpeg", "-o", "out/")
    assert [("frame" in record, record["outputs"][0]["path"]) for record in tool.records("out")] == [
        (False, "a.npy"),
        (False, "b.npy"),
    ]


@pytest.mark.parametrize("kind", ["rawvideo", "yuv4mpegpipe", "mjpeg"])
def test_300_frames_piped_from_ffmpeg(kind):
    pixel_format = {"rawvideo": "nv12", "yuv4mpegpipe": "yuv420p", "mjpeg": "yuvj420p"}[kind]
    command = ffmpeg("-pix_fmt", pixel_format, "-f", kind, "-")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as source:
        raw = ["--raw", "64x48:nv12"] * (kind == "rawvideo")
        tool.run("letterbox", "-", "out.npy", "--size", 40, *raw, "--strict", stdin=source.stdout)
    if kind == "mjpeg":
        output_of(ffmpeg("-pix_fmt", pixel_format, "%03d.jpg"))
        frames = [references.opencv_load(path) for path in sorted(Path().glob("*.jpg"))]
    else:
        planes = np.frombuffer(output_of(ffmpeg("-pix_fmt", "yuv420p", "-f", "rawvideo", "-")), "u1")
        frames = [cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_I420) for frame in planes.reshape(-1, 72, 64)]
    assert len({frame.tobytes() for frame in frames}) == 300
    assert (
        tool.differing(
            np.load("out.npy"), np.concatenate([references.ultralytics(frame, (40, 40)) for frame in frames])
        )
        == 0
    )


def test_a_y4m_header_sets_the_range_unless_a_flag_does():
    def pixels(header, *flags):
        return tool.run("normalize", "-", "-", *PIXELS, *flags, input=b"".join(y4m(header))).stdout

    assert pixels("W12 H8 XCOLORRANGE=FULL") == pixels("W12 H8", "--yuv-range", "full") != pixels("W12 H8")
    assert pixels("W12 H8 XCOLORRANGE=FULL", "--yuv-range", "limited") == np.array(RGB_OF_PLANES).tobytes()


@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_frames_of_floats_and_of_one_channel(dtype):
    np.save("a.npy", FRAMES[..., :1].astype(dtype))
    tool.run("normalize", "a.npy", "out.npy", "--channels", "gray", "--divisor", 1, "--mean", 0, "--std", 1)
    assert np.array_equal(np.load("out.npy")[:, 0], FRAMES[..., 0])


@pytest.mark.parametrize(
    ("stream", "flags", "cause"),
    [
        (b"", [], "holds no frames"),
        (FRAMES.tobytes(), [], "give --raw"),
        (b"".join(y4m()), ["--raw", "12x8:nv12"], "it is a Y4M video, and --raw"),
        (b"".join(y4m("W12 H8 C444")), [], "-pix_fmt yuv420p"),
        (b"".join(y4m("W12 H8 XYSCSS=444")), [], "frame 0: its Y4M colour space is 444"),
        (b"".join(y4m("W12 H9")), [], "frame 1: the Y4M stream is damaged"),
        (b"".join(y4m("W99999 H99999")), [], "--max-pixels"),
        (npy(np.asfortranarray(FRAMES)), [], "Fortran"),
        (npy(FRAMES) * 2, [], "frame 5: more bytes follow"),
        (b"\0\0\0\x20ftypisom" + bytes(600), [], "ffmpeg -i FILE"),
    ],
    ids=range(10),
)
def test_a_stream_that_cannot_be_read_says_why(stream, flags, cause):
    assert cause in tool.run("letterbox", "-", "out.npy", "--size", 4, *flags, input=stream, status=1).stderr


def test_an_endless_stream_of_unknown_bytes_is_refused_at_once():
    with open("/dev/zero", "rb") as zeros:
        assert "give --raw" in tool.run("letterbox", "-", "out.npy", stdin=zeros, status=1).stderr


@pytest.mark.parametrize("name", ["it's.mp4", "a.ts"])
def test_the_command_that_a_video_is_refused_with_works(name):
    output_of(ffmpeg("-c:v", "mpeg4" if name.endswith("4") else "mpeg2video", name, frames=7))
    message = tool.run("normalize", name, "out.npy", status=1).stderr
    command = message[message.index("ffmpeg -i") :].strip().replace("OUTPUT", "out.npy")
    path = f"{tool.PROGRAM.parent}:{os.environ['PATH']}"
    subprocess.run(
        command, shell=True, check=True, env={**os.environ, "PATH": path}, stdin=subprocess.DEVNULL, capture_output=True
    )
    assert np.load("out.npy").shape == (7, 3, 48, 64)


@pytest.mark.parametrize("flags", [["--resume"], ["--shard", "0/2"], ["--dry-run"], ["--list", "-"], ["-"]])
def test_standard_input_is_read_only_once(flags):
    tool.run("letterbox", "-", *flags, "-o", "out/", input=JPEGS[0], status=2)
    assert not Path("out").exists()


def test_a_dash_after_two_dashes_is_a_file():
    Path("-").write_bytes(encoded(FRAMES[0]))
    assert tool.run("normalize", *PIXELS, "-o", "-", "--", "-", input=b"").stdout == FRAMES[0].tobytes()


def test_standard_input_may_hold_one_picture_of_another_format_one_cloud_or_annotations():
    tool.run("normalize", "-", *PIXELS, input=encoded(FRAMES[0], "BMP"))
    assert np.array_equal(np.load("stdin.npy"), FRAMES[:1])
    points = np.float32(np.random.default_rng(0).random((500, 4)) * [60, 30, 1, 1])
    tool.run("voxelize", "-", input=points.tobytes())
    wanted = references.spconv(points, references.GRIDS["kitti-pillars"])
    assert not any(tool.differing(np.load("stdin.npz")[name], wanted[name]) for name in wanted)
    tool.run("masks", "-", "piped/", input=(tool.SAMPLES / "annotations.json").read_bytes())
    tool.run("masks", tool.SAMPLES / "annotations.json", "named/")
    assert Path("piped/street.png").read_bytes() == Path("named/street.png").read_bytes()


def test_on_stdout_only_frames_interleave_their_arrays():
    flags = *PIXELS, "--arrays", "sizes=source-size"
    size = np.int64([8, 12]).tobytes()
    np.save("clip.npy", FRAMES[:2])
    assert tool.run("normalize", "clip.npy", "-", *flags).stdout == b"".join(
        frame.tobytes() + size for frame in FRAMES[:2]
    )
    np.save("one.npy", FRAMES[0])
    assert tool.run("normalize", "one.npy", "one.npy", "-o", "-", *flags).stdout == FRAMES[0].tobytes() * 2 + size * 2


def test_a_file_of_frames_is_padded_to_its_largest():
    Path("a.mjpeg").write_bytes(encoded(FRAMES[0]) + encoded(noise(1, 5, 20)[0]))
    flags = "--preset", "detr", "--short-side", 4
    tool.run("letterbox", "a.mjpeg", "out.npz", *flags)
    assert np.load("out.npz")["pixel_mask"].sum((1, 2)).tolist() == [4 * 6, 16 * 4]
    assert (
        "save them to a file"
        in tool.run("letterbox", "-", "out.npz", *flags, input=Path("a.mjpeg").read_bytes(), status=2).stderr
    )


@pytest.mark.parametrize("flags", [[], ["--format", "png"], ["--pack", "2"]])
@pytest.mark.parametrize("source", ["-", "a.mjpeg"])
def test_a_shorter_input_leaves_no_frames_of_the_one_before(source, flags):
    for output, jpegs in [("out/", JPEGS), ("out/", JPEGS[3:]), ("clean/", JPEGS[3:])]:
        Path("a.mjpeg").write_bytes(b"".join(jpegs))
        tool.run("letterbox", source, output, "--size", 8, *flags, input=b"".join(jpegs))
    assert tool.contents("out") == tool.contents("clean")
    tool.run("letterbox", "-", "out/", "--size", 8, *flags, input=b"", status=(1, 2))
    assert tool.contents("out").items() - tool.contents("clean").items() <= {
        ("manifest.jsonl", Path("out/manifest.jsonl").read_bytes())
    }


def test_piped_frames_replace_no_other_inputs_output_and_no_picture():
    Path("in/stdin").mkdir(parents=True)
    Path("in/stdin/000001.png").write_bytes(encoded(FRAMES[0]))
    tool.run("letterbox", "in", "out/")
    assert "came from in/stdin/000001.png" in tool.run("letterbox", "-", "out/", input=b"".join(JPEGS), status=2).stderr
    tool.run("letterbox", "-", "in/", "--format", "png", input=b"".join(JPEGS), status=2)
    assert np.array_equal(tool.png("in/stdin/000001.png"), FRAMES[0])


def test_files_of_frames_are_resumed_and_sharded_whole():
    for name, count in [("a.npy", 5), ("b.npy", 1), ("c.npy", 2)]:
        np.save(name, FRAMES[:count])
    arguments = "normalize", "a.npy", "b.npy", "c.npy"
    tool.run(*arguments, "-o", "clean/")
    for shard, count in enumerate([5, 1, 2]):
        assert f"{count} image" in tool.run(*arguments, "-o", "out/", "--shard", f"{shard}/3").stderr
    tool.run("merge", "out")
    Path("out/a/000003.npy").unlink()
    assert "7 done before" in tool.run(*arguments, "-o", "out/", "--resume").stderr
    assert tool.contents("out") == tool.contents("clean")


def test_a_list_on_standard_input_is_answered_line_by_line():
    with started("normalize", "--list", "-", "-o", "-", *PIXELS) as process:
        for number, frame in enumerate(FRAMES):
            Image.fromarray(frame).save(f"{number}.png")
            process.stdin.write(f"{number}.png\r\n\n".encode())
            process.stdin.flush()
            assert process.stdout.read(frame.size) == frame.tobytes()
        process.stdin.close()
        assert process.wait() == 0


def test_a_list_on_standard_input_cannot_replace_its_input():
    np.save("a.npy", FRAMES[0])
    assert (
        "would replace the input"
        in tool.run("normalize", "--list", "-", "-o", "a.npy", input=b"a.npy", status=2).stderr
    )
    with open("a.npy", "rb") as file:
        assert "the input /dev/stdin" in tool.run("normalize", "-", "-o", "a.npy", stdin=file, status=2).stderr
    assert np.array_equal(np.load("a.npy"), FRAMES[0])
    assert "names no inputs" in tool.run("normalize", "--list", "-", "-o", "b.npy", input=b"\n", status=1).stderr


def test_a_run_that_stops_does_not_wait_for_its_pipe():
    with started("letterbox", "-", "-", "-j", 3) as process:
        process.stdin.write(JPEGS[0][:-30] + b"\xff\xd9")
        process.stdin.flush()
        assert process.wait() == 1
    with started("letterbox", "-", "out/", "--json", "-j", 3) as process:
        process.stdin.write(JPEGS[0])
        process.stdin.flush()
        while not Path("out/stdin/000000.npy").exists():
            assert process.poll() is None
        process.send_signal(signal.SIGTERM)
        assert process.wait() == -signal.SIGTERM
    assert [record["status"] for record in tool.records("out")] == ["ok"]
