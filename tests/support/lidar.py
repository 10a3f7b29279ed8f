"""What lidar pipelines do before and after their voxelizer, in NumPy."""

from pathlib import Path

import numpy as np


def read_calibration(path, dtype):
    rows = dict(line.split(":") for line in Path(path).read_text().splitlines() if line.strip())
    return [np.array(rows[name].split(), dtype).reshape(3, -1) for name in ("P2", "R0_rect", "Tr_velo_to_cam")]


def with_ones(points):
    return np.hstack([points[:, :3], np.ones((len(points), 1), points.dtype)])


def openpcdet_view(points, calibration, size):
    """Which points the camera sees."""
    projection, rectification, to_camera = read_calibration(calibration, np.float32)
    rectified = with_ones(points) @ (to_camera.T @ rectification.T)
    projected = with_ones(rectified) @ projection.T
    u, v = projected[:, 0] / rectified[:, 2], projected[:, 1] / rectified[:, 2]
    return (u >= 0) & (u < size[0]) & (v >= 0) & (v < size[1]) & (projected[:, 2] - projection[2, 3] >= 0)


def mmdet3d_view(points, calibration, size):
    projection, rectification, to_camera = read_calibration(calibration, np.float64)
    to_picture = projection @ np.vstack([rectification @ to_camera, [0, 0, 0, 1]])
    across, down, depth = to_picture @ with_ones(points).T
    u, v = across / depth, down / depth
    return (u > 0) & (u < size[0]) & (v > 0) & (v < size[1]) & (depth > 0.001) & (depth < 100)


def sparse_quantize(points, size):
    """torchsparse's cells, each cell's first point, and each point's cell."""
    cells = np.floor(points[:, :3] / np.full(3, size)).astype(np.int32)
    coords, first, inverse = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    return coords, points[first], inverse.ravel()


def voxel_labels(point_index, labels):
    """The most frequent label of each voxel. `argmax` takes the first of equals, which is the smallest."""
    classes, numbers = np.unique(labels, return_inverse=True)
    votes = np.zeros((point_index.max() + 1, len(classes)), int)
    np.add.at(votes, (point_index[point_index >= 0], numbers[point_index >= 0]), 1)
    return classes[votes.argmax(1)].astype(np.int32)
