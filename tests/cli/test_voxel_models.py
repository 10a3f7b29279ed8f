"""`voxelize` with the YAML files of OpenPCDet and SemanticKITTI."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

from support import nuscenes_layout, references, tool

MODEL = Path("repo/tools/cfgs/models/m.yaml")
BASE = Path("repo/tools/cfgs/sets/base.yaml")
GRID = ([-8, -8, -2, 8, 8, 2], [0.5, 0.5, 4], 3, 500)
VOXELS = "{NAME: transform_points_to_voxels, VOXEL_SIZE: [0.5, 0.5, 4], MAX_POINTS_PER_VOXEL: 3,"
VOXELS += " MAX_NUMBER_OF_VOXELS: {'train': 9, 'test': 500}}"
POINTS = np.float32(np.random.default_rng(0).uniform([-9, -9, -2, 0, 0, -1], [9, 9, 2, 1, 1, -1], (400, 6)))


def write_model(data_set="CustomDataset", more="", extra=(), steps=(VOXELS,), encoder="PillarVFE"):
    """The base has another range and other steps, which the model replaces."""
    features = ", ".join(["x", "y", "z", "intensity", *extra])
    for path in (MODEL, BASE):
        path.parent.mkdir(parents=True, exist_ok=True)
    BASE.write_text(
        f"DATASET: '{data_set}'\nPOINT_CLOUD_RANGE: [0, 0, 0, 1, 1, 1]\nDISABLE_NLZ_FLAG_ON_POINTS: True\n"
        "POINT_FEATURE_ENCODING: {\n    encoding_type: absolute_coordinates_encoding,\n"
        f"    used_feature_list: &all [{features}],\n    src_feature_list: *all,\n}}\n"
        "DATA_PROCESSOR:\n    - NAME: not_in_the_model\n"
    )
    MODEL.write_text(
        f"DATA_CONFIG:\n  _BASE_CONFIG_: cfgs/sets/base.yaml\n  POINT_CLOUD_RANGE: {GRID[0]}\n"
        f"  DATA_PROCESSOR: [{', '.join(steps)}]\n  {more}\nMODEL:\n  VFE:\n    NAME: {encoder}\n"
    )


def printed(*flags, model=MODEL, **options):
    return tool.run("voxelize", "--model", model, "--print-config", *flags, **options)


def settings(*flags, **options):
    return tomllib.loads(printed(*flags, **options).stdout.decode())


def assert_model_and_its_config_give(points, scan, *flags):
    want = references.spconv(points, GRID)
    Path("run.toml").write_bytes(printed(*flags).stdout)
    tool.run("voxelize", scan, "model.npz", "--model", MODEL, *flags, "--strict")
    MODEL.unlink()
    tool.run("voxelize", scan, "config.npz", "--config", "run.toml", "--strict")
    assert Path("model.npz").read_bytes() == Path("config.npz").read_bytes()
    for name, array in np.load("model.npz").items():
        np.testing.assert_allclose(array, want[name], rtol=3e-7)


def test_a_model_picks_among_its_sources_features():
    write_model(more="POINT_FEATURE_ENCODING: {used_feature_list: [range, x, y, z]}", extra=["range"])
    POINTS[:, :5].tofile("a.bin")
    assert_model_and_its_config_give(POINTS[:, [0, 1, 2, 4]], "a.bin")


def test_waymo_loses_its_flag_and_gets_the_tanh():
    write_model("WaymoDataset", extra=["elongation"])
    np.save("a.npy", POINTS)
    assert_model_and_its_config_give(np.c_[POINTS[:, :3], np.tanh(POINTS[:, 3]), POINTS[:, 4]], "a.npy")


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_lone_nuscenes_scan_has_no_lag_unless_it_is_named(is_merged):
    write_model("NuScenesDataset", "MAX_SWEEPS: 3", ["timestamp"])
    POINTS[:, :5].tofile("a.bin")
    flags = ["--point-fields", "x,y,z,intensity,time_lag"] * is_merged
    assert ("MAX_SWEEPS" in printed(*flags).stderr) != is_merged
    assert_model_and_its_config_give(POINTS[:, :5] * np.float32([1, 1, 1, 1, is_merged]), "a.bin", *flags)


def test_a_flag_that_performs_a_step_ends_its_hint():
    write_model("NuScenesDataset", "MAX_SWEEPS: 3", ["timestamp"], encoder="DynMeanVFE")
    tables = nuscenes_layout.write("set", (np.abs(POINTS[:, :5]) + 2) * [1, 1, 0, 80, 1], scenes=1)
    assert "hint" not in tool.run("voxelize", "--nuscenes", tables, "out.npz", "--model", MODEL).stderr
    assert len(np.load("out.npz")["points"]) == 3 * 3 * len(POINTS)
    write_model("KittiDataset", "FOV_POINTS_ONLY: True")
    assert "FOV_POINTS_ONLY" in printed().stderr
    assert printed("--kitti-calib", ".", "--image-size", "9x9").stderr == ""


def test_a_model_replaces_a_preset_and_flags_override_it():
    write_model()
    assert settings("--preset", "waymo-voxels", "--max-voxels", 7) == settings() | {"max-voxels": 7}


@pytest.mark.parametrize(
    ("model", "named"),
    [
        ({"steps": [VOXELS, "{NAME: shuffle_points, SHUFFLE_ENABLED: {train: True, test: False}}"]}, ""),
        ({"steps": [VOXELS, "{NAME: shuffle_points, SHUFFLE_ENABLED: {test: True}}"]}, "shuffle_points"),
        ({"steps": [VOXELS, "{NAME: sample_points, NUM_POINTS: {test: 16384}}"]}, "sample_points"),
        ({"steps": [VOXELS, "{NAME: remove_ground}"]}, "remove_ground"),
        ({"steps": [VOXELS[:-1] + ", DOUBLE_FLIP: True}"]}, "DOUBLE_FLIP"),
        ({"steps": [VOXELS.replace("0.5", "0.7"), "{NAME: mask_points_and_boxes_outside_range}"]}, "mask_points"),
        ({"encoder": "DynPillarVFE"}, "ignores z"),
        ({"data_set": "PandasetDataset"}, "PandasetDataset"),
        ({"data_set": "WaymoDataset", "extra": ["e"], "more": "DISABLE_NLZ_FLAG_ON_POINTS: False"}, "NLZ"),
        ({"data_set": "WaymoDataset", "extra": ["e"], "more": "POINTS_TANH_DIM: [3, 4]"}, "POINTS_TANH_DIM"),
        ({"data_set": "WaymoDataset", "extra": ["e"], "more": "SEQUENCE_CONFIG: {ENABLED: True}"}, "SEQUENCE_CONFIG"),
    ],
)
def test_a_step_that_is_not_performed_is_named(model, named):
    write_model(**model)
    hints = printed("--strict").stderr
    assert named in hints
    assert hints.count("hint:") == bool(named)


def test_the_base_is_found_from_the_copy_that_training_keeps_and_cycles_are_refused():
    write_model()
    copy = Path("repo/output/models/m/default/m.yaml")
    copy.parent.mkdir(parents=True)
    copy.write_text(MODEL.read_text())
    assert settings(model="m.yaml", cwd=copy.parent) == settings()
    BASE.write_text("_BASE_CONFIG_: cfgs/models/m.yaml")
    assert "it is its own _BASE_CONFIG_" in printed(status=2).stderr
    BASE.unlink()
    assert "cfgs/sets/base.yaml, is in no folder" in printed(status=2).stderr
    write_model(steps=[])
    assert "takes points and no voxels" in printed(status=2).stderr


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
TOWER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(70))
BAD_YAML = {
    "larger than the limit of 1 MiB": "#" * 2**20 + "\n",
    "more than 64 levels": "[" * 65 + "]" * 65,
    "nests more than 64": TOWER,
    "aliases repeat more than": BOMB,
    "line 1: an alias lies inside what it repeats": "a: &a [*a]",
    "not valid YAML: line 2": "a: 1\nb: c: d",
    "a quote is never closed": 'a: "1\nb: 2\n',
    "it is damaged": "a: 1 # A crash has zeroed the rest.\0\0\0\0",
    "CR alone": "a: 1 # One line, to yaml-cpp.\rb: 2\r",
    "more follows": "a: 1\n---\nb: 2",
    "only mappings can be merged": "<<: 3",
    "not an OpenPCDet config": '{"size": 224}',
}


@pytest.mark.parametrize("cause", BAD_YAML)
def test_bad_yaml_is_refused(cause):
    Path("bad.yaml").write_text(BAD_YAML[cause])
    message = printed(model="bad.yaml", status=2, timeout=10, **tool.memory_cap(1 << 30)).stderr
    assert "bad.yaml: " in message
    assert cause in message


def labelled(*flags, **options):
    np.float32([[1, 1, 0, 0], [2, 2, 0, 0], [3, 3, 0, 0]]).tofile("a.bin")
    np.uint32([10, 11 + (7 << 16), 252]).tofile("a.label")
    return tool.run("voxelize", "a.bin", "out/", "--labels", "a.label", "--label-map", "map", *flags, **options)


@pytest.mark.parametrize(
    "text",
    [
        '\ufefflabels:\r\n  10: "car"\r\nlearning_map:\r\n  10 : 1  # car\r\n  11: 2\r\n  252: -1\r\n',
        json.dumps({10: 1, 11: 2, 252: -1}, indent="\t"),
        "a: &a {10: 1, 11: 9}\nb: &b {10: 8, 252: 9}\nlearning_map:\n  11: 2\n  <<: [*a, *b]\n  252: -1\n",
    ],
)
def test_a_label_map_is_yaml_or_json(text):
    Path("map").write_text(text)
    labelled()
    assert np.load("out/a.npz")["voxel_labels"].tolist() == [1, 2, -1]


def test_a_key_that_pyyaml_reads_as_octal_is_not_read_as_decimal():
    Path("map").write_text("010: 1\n11: 2\n252: 3\n")
    assert "the key 010 has a leading zero" in labelled(status=2).stderr


def test_a_folder_notices_a_changed_label_map():
    Path("map").write_text("{10: 1, 11: 2, 252: 3}")
    labelled()
    Path("map").write_text("{10: 1, 11: 2, 252: 3}  # The same.")
    labelled("--resume")
    Path("map").write_text("{10: 1, 11: 2, 252: 4}")
    assert "the checksum of the label" in labelled("--resume", status=2).stderr
    Path("map").write_text("{10: car}")
    assert '10: "car" is not a pair of 32-bit integers' in labelled(status=2).stderr
