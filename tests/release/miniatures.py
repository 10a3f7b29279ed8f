"""Small data sets in the layouts of those that the manual's examples name, made from the sample scan."""

from pathlib import Path

import numpy as np
from PIL import Image

from support import las_files, nuscenes_layout, tool

CALIBRATION = """P2: 720 0 621 0 0 720 187 0 0 0 1 0
R0_rect: 1 0 0 0 1 0 0 0 1
Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0
"""
OPENPCDET_MODEL = """DATA_CONFIG:
  DATASET: NuScenesDataset
  MAX_SWEEPS: 10
  POINT_CLOUD_RANGE: [-51.2, -51.2, -5.0, 51.2, 51.2, 3.0]
  POINT_FEATURE_ENCODING:
    encoding_type: absolute_coordinates_encoding
    used_feature_list: [x, y, z, intensity, timestamp]
    src_feature_list: [x, y, z, intensity, timestamp]
  DATA_PROCESSOR:
    - NAME: transform_points_to_voxels
      VOXEL_SIZE: [0.2, 0.2, 8.0]
      MAX_POINTS_PER_VOXEL: 20
      MAX_NUMBER_OF_VOXELS: {train: 30000, test: 30000}
"""


def scan(*more_columns):
    """x, y, z and intensity, and then a column for each constant."""
    body = (tool.SAMPLES / "scan.pcd").read_bytes().split(b"DATA binary\n", 1)[1]
    points = np.frombuffer(body, "<f4").reshape(-1, 4)[::10]
    return np.float32(np.c_[points, np.full((len(points), len(more_columns)), more_columns)])


def new_file(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return Path(name)


def write_kitti():
    scan().tofile(new_file("training/velodyne/000000.bin"))
    new_file("training/calib/000000.txt").write_text(CALIBRATION)
    Image.new("RGB", (1242, 375)).save(new_file("training/image_2/000000.png"))


def write_nuscenes():
    if not Path("nuscenes").exists():
        points = scan(7) * np.float32([1, 1, 1, 255, 1])
        nuscenes_layout.write("nuscenes", points, scenes=1, samples=2)
        points.tofile("sweep.pcd.bin")


def write_openpcdet():
    write_nuscenes()
    new_file("OpenPCDet/tools/cfgs/nuscenes_models/cbgs_pp_multihead.yaml").write_text(OPENPCDET_MODEL)


def write_waymo():
    np.save(new_file("waymo_processed_data/segment-1/0000.npy"), scan(0.1, -1))


def write_semantic_kitti():
    points = scan()
    points.tofile(new_file("sequences/08/velodyne/000000.bin"))
    np.uint32(np.where(points[:, 2] < -1.6, 40, 10)).tofile(new_file("sequences/08/labels/000000.label"))
    Path("semantic-kitti.yaml").write_text("learning_map: {10: 1, 40: 9}\n")


def write_survey_tile():
    Path("tile.las").write_bytes(las_files.random_file(1000)[0])


WRITERS = {
    "KITTI": write_kitti,
    "nuScenes": write_nuscenes,
    "OpenPCDet and nuScenes": write_openpcdet,
    "Waymo": write_waymo,
    "SemanticKITTI": write_semantic_kitti,
    "a survey tile": write_survey_tile,
}
