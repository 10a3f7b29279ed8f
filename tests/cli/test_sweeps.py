"""Clouds from a file of sweeps, and from the tables of nuScenes."""

import json
import os
import tarfile
from pathlib import Path

import numpy as np
import pytest

from support import nuscenes_layout, references, sweep_models, tool

GRID = ([-51.2, -51.2, -5, 51.2, 51.2, 3], [0.2, 0.2, 8], 20, 30000)
PRESET = ["--preset", "nuscenes-pillars"]
TURN = [0.8, -0.6, 0, 1.25, 0.6, 0.8, 0, -0.3, 0, 0, 1, 0.01, 0, 0, 0, 1]


def scan(seed):
    random = np.random.default_rng(seed)
    columns = [random.normal(0, [4, 4, 1], (300, 3)), random.integers(0, [256, 32], (300, 2))]
    return np.float32(np.hstack(columns))


@pytest.fixture
def clouds():
    """The first two share their key frame, and only the last has the file 3.bin."""
    Path("scans").mkdir()
    for number in range(4):
        scan(number).tofile(f"scans/{number}.bin")

    def chain(key, *older):
        sweeps = [{"path": f"scans/{n}.bin", "transform": TURN, "time_lag": n / 20} for n in older]
        return [{"path": f"scans/{key}.bin"}, *sweeps]

    listed = {"b": chain(0, 1, 2), "a": chain(0), "deep/c": chain(1, 3)}
    sweep_models.write_lines("s.jsonl", listed)
    return listed


def voxelize(*arguments, sweeps="s.jsonl", **options):
    return tool.run("voxelize", "--sweeps", sweeps, *arguments, *PRESET, **options)


def assert_voxels(path, sweeps, rule="openpcdet"):
    got, want = np.load(path), references.spconv(sweep_models.merged(sweeps, rule), GRID)
    assert {name: tool.differing(got[name], want[name]) for name in want} == dict.fromkeys(want, 0)


def statuses(output):
    return [record["status"] for record in tool.records(output)]


@pytest.mark.parametrize("rule", ["openpcdet", "mmdet3d", "mmdet3d-plain", "lidar2sensor"])
def test_each_line_is_a_cloud(clouds, rule):
    voxelize("out/", *sweep_models.rule_flags(rule), "--strict")
    assert [(record["input"], record["name"]) for record in tool.records("out")] == [
        (sweeps[0]["path"], name) for name, sweeps in clouds.items()
    ]
    for name, sweeps in clouds.items():
        assert_voxels(f"out/{name}.npz", sweeps, rule)


def test_a_preset_flag_keeps_the_columns_of_sweeps_from_a_config_file(clouds):
    Path("sweeps.toml").write_text('sweeps = "s.jsonl"\n')
    preset = ["--preset", "mmdet3d-nuscenes-pillars"]  # It takes four of the files' five columns.
    tool.run("voxelize", "--sweeps", "s.jsonl", "by_flag/", *preset, "--strict")
    tool.run("voxelize", "--config", "sweeps.toml", "by_config/", *preset, "--strict")
    assert tool.contents("by_config") == tool.contents("by_flag")


def test_every_kind_of_output_has_the_same_voxels(clouds):
    want = [references.spconv(sweep_models.merged(sweeps), GRID)["voxels"] for sweeps in clouds.values()]
    assert b"out/deep/c.npz" in voxelize("out/", "--dry-run").stdout
    assert not Path("out").exists()
    for arguments in (["-o", "stack.npz"], [], ["all.tar"], ["packs/", "--pack", 2]):
        voxelize(*arguments)
    for stack in ("stack.npz", "s.npz"):
        assert tool.differing(np.load(stack)["voxels"], np.concatenate(want)) == 0
        assert set(np.load(stack)["coords"][:, 0]) == {0, 1, 2}
    for archive in ("all.tar", "packs/000001.tar"):
        with tarfile.open(archive) as members:
            assert members.extractfile("deep/c.npy").read().endswith(want[2].tobytes())
    for shard in range(3):
        assert "warning" not in voxelize("sharded/", "--shard", f"{shard}/3").stderr
    tool.run("merge", "sharded")
    voxelize("whole/")
    assert tool.contents("sharded") == tool.contents("whole")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"path": "gone.bin"}, "gone.bin: No such file"),
        ({"path": 3}, "sweep 1: it has no path"),
        ({"transform": TURN[:12]}, "not 16 finite numbers"),
        ({"transform": TURN * 2}, "not 16 finite numbers"),
        ({"transform": [float("nan"), *TURN[1:]]}, "not 16 finite numbers"),
        ({"transform": "identity"}, "not 16 finite numbers"),
        ({"transform": np.reshape(TURN, (4, 4)).T.tolist()}, "not 0, 0, 0, 1"),
        ({"transform": ..., "transfrom": TURN}, "it has no transform"),
        ({"time_lag": ...}, "it has no time_lag"),
        ({"time_lag": 1e300}, "not a finite number"),
    ],
)
def test_a_bad_sweep_fails_its_cloud_alone(clouds, change, cause):
    clouds["deep/c"][1] = {key: value for key, value in (clouds["deep/c"][1] | change).items() if value is not ...}
    sweep_models.write_lines("s.jsonl", clouds)
    voxelize("out/", status=1)
    assert statuses("out") == ["ok", "ok", "failed"]
    error = tool.records("out")[2]["error"]
    assert cause in error
    assert "s.jsonl, line 3" in error


def test_a_bad_line_fails_alone_and_its_record_goes_once_it_is_mended(clouds):
    good = Path("s.jsonl").read_text()
    key, older = clouds["deep/c"]
    lines = {
        "not a valid JSON object": '{"name": "cut", "swe',
        "it is not like": json.dumps({"sweeps": [key]}),
        "the key frame, which has no transform": json.dumps({"name": "moved", "sweeps": [older | key]}),
        "1001 sweeps, and the limit is 1000": json.dumps({"name": "long", "sweeps": [key, *[older] * 1000]}),
        "no file can have its name": json.dumps({"name": "..", "sweeps": [key]}),
        "No such file": json.dumps({"name": "gone", "sweeps": [{"path": "gone.bin"}]}),
    }
    Path("s.jsonl").write_text(good + "\n".join(lines.values()))
    voxelize("out/", status=1, **tool.memory_cap(1 << 30))
    for number, (cause, record) in enumerate(zip(lines, tool.records("out")[3:], strict=True), 4):
        assert cause in record["error"]
        assert f"s.jsonl, line {number}" in record["error"]
    Path("s.jsonl").write_text(good)
    voxelize("out/", "--resume")
    assert statuses("out") == ["ok"] * 3


def test_lines_are_read_as_people_save_them(clouds):
    clouds["b"][0] |= {"transform": np.eye(4).tolist(), "time_lag": 0, "token": {"any": []}}
    clouds["b"][1]["transform"] = np.reshape(TURN, (4, 4)).tolist()
    clouds["b"][2]["transform"] = None
    line = json.dumps({"sweeps": clouds["b"], "name": "../../é"})
    Path("s.jsonl").write_bytes(b"\xef\xbb\xbf\r\n" + line.encode() + b" \r\n\r\n")
    voxelize("out/")
    assert_voxels("out/é.npz", clouds["b"])
    Path("s.jsonl").write_text(json.dumps(json.loads(line), indent=2))
    assert "on one line" in voxelize("out/", status=1).stderr


def test_relative_paths_start_here_or_else_beside_the_file(clouds):
    Path("lists").mkdir()
    Path("lists/s.jsonl").write_text(Path("s.jsonl").read_text())
    voxelize("here/", sweeps="lists/s.jsonl")
    voxelize("../beside/", sweeps="../s.jsonl", cwd="lists")
    for folder in ("here", "beside"):
        assert_voxels(f"{folder}/b.npz", clouds["b"])


@pytest.mark.parametrize("change", ["file", "matrix", "lag"])
def test_resume_redoes_only_the_cloud_that_changed(clouds, change):
    voxelize("out/")
    before = {name: os.stat(f"out/{name}.npz").st_ino for name in clouds}
    if change == "file":
        status = os.stat("scans/3.bin")
        scan(9).tofile("new.bin")
        os.utime("new.bin", ns=(status.st_atime_ns, status.st_mtime_ns))
        os.replace("new.bin", "scans/3.bin")
    else:
        clouds["deep/c"][1] |= {"transform": [*TURN[:3], 2, *TURN[4:]]} if change == "matrix" else {"time_lag": 0.3}
        sweep_models.write_lines("s.jsonl", clouds)
    voxelize("out/", "--resume")
    assert [name for name in clouds if os.stat(f"out/{name}.npz").st_ino != before[name]] == ["deep/c"]
    assert_voxels("out/deep/c.npz", clouds["deep/c"])


def test_wrong_usage_changes_no_file(clouds):
    sweep_models.write_lines("onto.jsonl", {"3": clouds["deep/c"]})
    Path("twice.jsonl").write_text(Path("s.jsonl").read_text() * 2)
    scan(5).tofile("other.bin")
    before = tool.contents(".")
    for sweeps, arguments, cause in [
        ("s.jsonl", ["other.bin", "out/"], "takes the place of INPUT"),
        ("s.jsonl", ["other.bin", "-o", "out/"], "takes the place of INPUT"),
        ("s.jsonl", ["other.bin"], "looks like an input"),
        ("s.jsonl", ["out/", "--root", "scans"], "--root has no effect"),
        ("s.jsonl", ["out/", "--lidar2sensor"], "--lidar2sensor has no effect"),
        ("s.jsonl", ["out/", "--fields", "x,time_lag"], "3 to"),
        ("s.jsonl", ["-o", "scans/3.bin"], "would replace the input scans/3.bin"),
        ("onto.jsonl", ["scans/", "--format", "bin"], "would replace the input scans/3.bin"),
        ("twice.jsonl", ["out/"], "line 2 and twice.jsonl, line 5"),
    ]:
        assert cause in voxelize(*arguments, sweeps=sweeps, status=2).stderr
    assert tool.contents(".") == before


def edit_table(path, change):
    Path(path).write_text(json.dumps(change(json.loads(Path(path).read_text())), indent=0))


def nuscenes(*arguments, **options):
    return tool.run("voxelize", "--nuscenes", "set/v1.0-mini", *arguments, *PRESET, **options)


@pytest.mark.parametrize(
    ("rule", "files", "lags"),
    [("openpcdet", [5, 5, 5], [1, 4, 5]), ("mmdet3d", [5, 4, 5], [1, 4, 5]), ("mmdet3d-plain", [1, 4, 5], [1, 4, 5])],
)
def test_each_rule_fills_a_short_history_in_its_way(rule, files, lags):
    tables = nuscenes_layout.write("set", np.abs(scan(0)) + 2, scenes=1, turns=3)
    nuscenes("out/", "--sweep-count", 5, "--sweep-rule", rule, "--features", "dynamic")
    tokens = [sample["token"] for sample in json.loads((tables / "sample.json").read_text())]
    assert [record["name"] for record in tool.records("out")] == tokens
    points = [np.load(f"out/{token}.npz")["points"] for token in tokens]
    assert [len(cloud) / 300 for cloud in points] == files
    assert [len(set(cloud[:, 4])) for cloud in points] == lags


def test_long_tables_in_any_order_give_the_same_clouds():
    """The rows of another sensor make the table longer than what is read at a time."""
    tables = nuscenes_layout.write("set", scan(0))
    nuscenes("short.npz")

    def lengthened(rows):
        padding = rows[0] | {"is_key_frame": False, "filename": '},{"\\' * 9000}
        return [row for own in rows[::-1] for row in (own, padding, padding)]

    edit_table(tables / "sample_data.json", lengthened)
    assert (tables / "sample_data.json").stat().st_size > 17 << 20
    nuscenes("long.npz")
    assert Path("long.npz").read_bytes() == Path("short.npz").read_bytes()


def test_faults_of_the_tables_are_named():
    tables = nuscenes_layout.write("set", scan(0), scenes=1)
    nuscenes("out/")
    rows = json.loads((tables / "sample_data.json").read_text())
    last = [row for row in rows if "LIDAR" in row["filename"]][-2]
    edit_table(tables / "ego_pose.json", lambda poses: [row for row in poses if row["token"] != last["ego_pose_token"]])
    assert f"ego_pose.json has no pose for set/{last['filename']}" in nuscenes("out/", "--resume", status=1).stderr
    assert statuses("out") == ["ok", "ok", "failed"]
    for column in ("filename", "timestamp", "token", "prev", "ego_pose_token", "is_key_frame", "sample_token"):
        (tables / "sample_data.json").write_text(json.dumps([row | {column: None} for row in rows]))
        assert f"sample_data.json: a row has no valid {column}" in nuscenes("out/", status=1).stderr
    os.truncate(tables / "sample_data.json", 5000)
    assert "sample_data.json: it is truncated" in nuscenes("out/", status=1).stderr
    assert "such as nuscenes/v1.0-mini" in tool.run("voxelize", "--nuscenes", "set", "out/", status=1).stderr
