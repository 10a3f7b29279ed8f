"""The rules for sweeps in plain NumPy. A sweep is a dict as in a file of sweeps."""

import json
from pathlib import Path

import numpy as np


def moved(points, transform, rule):
    matrix = np.reshape(transform, (4, 4))
    if rule == "openpcdet":
        return np.float32((matrix @ np.vstack([points.T, np.ones(len(points))]))[:3].T)
    if rule == "lidar2sensor":
        rotation, shift = np.float32(matrix[:3, :3].T), np.float32(-matrix[:3, :3].T @ matrix[:3, 3])
        return np.float32(points @ np.float64(rotation)) - shift
    return np.float32(np.float32(points @ matrix[:3, :3].T) + matrix[:3, 3])


def merged(sweeps, rule="openpcdet"):
    """Rows of x, y, z, intensity and lag. The rule `lidar2sensor` is `mmdet3d` with that flag."""
    clouds = []
    for sweep in sweeps:
        points = np.fromfile(sweep["path"], np.float32).reshape(-1, 5)
        if clouds and rule != "mmdet3d-plain":
            points = points[np.abs(points[:, :2]).max(1) >= 1]
        if clouds and sweep["transform"] is not None:
            points[:, :3] = moved(points[:, :3], sweep["transform"], rule)
        points[:, 4] = sweep.get("time_lag", 0)
        clouds.append(points)
    return np.concatenate(clouds)


def filled(history, count, rule):
    """`history` is a key frame and all sweeps before it."""
    sweeps = history[:count]
    if rule == "openpcdet" or (len(sweeps) == 1 and rule != "mmdet3d-plain"):
        sweeps += sweeps[-1:] * (count - len(sweeps))
    return sweeps


def time_lag(key_time, time, rule):
    return 1e-6 * key_time - 1e-6 * time if rule == "openpcdet" else key_time / 1e6 - time / 1e6


def rule_flags(rule):
    return ["--sweep-rule", "mmdet3d", "--lidar2sensor"] if rule == "lidar2sensor" else ["--sweep-rule", rule]


def write_lines(path, clouds):
    Path(path).write_text("".join(json.dumps({"name": name, "sweeps": clouds[name]}) + "\n" for name in clouds))
