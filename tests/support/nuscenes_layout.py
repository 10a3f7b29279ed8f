"""A generated data set in the layout of nuScenes, in which a car drives along curves."""

import contextlib
import json
import math
import random
from pathlib import Path

import numpy as np

CHANNELS = [*(f"RADAR_{n}" for n in range(5)), "LIDAR_TOP", *(f"CAM_{n}" for n in range(6))]
TABLES = ["sensor", "calibrated_sensor", "ego_pose", "sample", "sample_data", "scene", "log", "map"]
TABLES += ["category", "attribute", "visibility", "instance", "sample_annotation"]
FULL_SIZE = {"scenes": 850, "samples": 40, "other_rows": 6.3}


class Table(contextlib.AbstractContextManager):
    """Writes rows as they come, with a value on each line as in the real tables."""

    def __init__(self, path):
        self.file, self.separator = path.open("w"), "\n"
        self.file.write("[")

    def add(self, **row):
        text = json.dumps(row, separators=(",\n", ": "))
        self.file.write(f"{self.separator}{{\n{text[1:-1]}\n}}")
        self.separator = ",\n"

    def __exit__(self, *_):
        with self.file:
            self.file.write("\n]")


class Writer:
    def __init__(self, tables, seed):
        self.tables, self.random = tables, random.Random(seed)
        self.sensors = {channel: self.token() for channel in CHANNELS}
        self.scans = []
        for channel, token in self.sensors.items():
            tables["sensor"].add(token=token, channel=channel, modality=channel.split("_")[0].lower())

    def token(self):
        return f"{self.random.getrandbits(128):032x}"

    def pose(self, x, y, z, yaw):
        """Its quaternion is tilted a little, and is not quite of the length 1."""
        tilt = [self.random.uniform(-0.002, 0.002) for _ in range(2)]
        return {"rotation": [math.cos(yaw / 2), *tilt, math.sin(yaw / 2)], "translation": [x, y, z]}

    def add_scene(self, log, samples, turns, other_rows):
        start = 1_532_402_927_647_951 + self.random.randrange(10**13)
        tokens = [self.token() for _ in range(samples)]
        drive = [self.random.uniform(*span) for span in [(300, 2000), (300, 2000), (-3, 3), (0.1, 0.4)]]
        scene = self.token()
        self.tables["scene"].add(token=scene, log_token=log, name=f"scene-{scene[:4]}", first_sample_token=tokens[0])
        for channel in CHANNELS:
            rows = round(samples * other_rows) if channel != "LIDAR_TOP" else (samples - 1) * turns + 1
            step = turns if channel == "LIDAR_TOP" else int(other_rows)
            times = [start + row * turns * 50_000 // step + self.random.randrange(999) for row in range(rows)]
            self.add_chain(channel, [(time, (time - start) / 1e6) for time in times], tokens, step, drive)
            for index, token in enumerate(tokens if channel == "LIDAR_TOP" else []):
                self.tables["sample"].add(
                    token=token, timestamp=times[index * turns], **links(tokens, index), scene_token=scene
                )

    def add_chain(self, channel, times, samples, step, drive):
        x, y, heading, turn_rate = drive
        mounting, tokens = self.token(), [self.token() for _ in times]
        self.tables["calibrated_sensor"].add(
            token=mounting, sensor_token=self.sensors[channel], **self.pose(0.94, 0, 1.84, -1.57), camera_intrinsic=[]
        )
        for index, (time, seconds) in enumerate(times):
            yaw, pose = heading + turn_rate * seconds, self.token()
            place = self.pose(x + 30 * math.sin(yaw), y - 30 * math.cos(yaw), 0.0, yaw)
            self.tables["ego_pose"].add(token=pose, timestamp=time, **place)
            is_key = index % step == 0 and index // step < len(samples)
            filename = f"{'samples' if is_key else 'sweeps'}/{channel}/n015-2018-07-24-11-22-45+0800__{channel}__{time}"
            filename += ".pcd.bin" if channel == "LIDAR_TOP" else ".jpg"
            self.tables["sample_data"].add(
                token=tokens[index],
                sample_token=samples[min(-(-index // step), len(samples) - 1)],
                ego_pose_token=pose,
                calibrated_sensor_token=mounting,
                timestamp=time,
                fileformat="pcd" if channel == "LIDAR_TOP" else "jpg",
                is_key_frame=is_key,
                height=0,
                width=0,
                filename=filename,
                **links(tokens, index),
            )
            if channel == "LIDAR_TOP":
                self.scans.append(filename)


def links(tokens, index):
    return {"prev": tokens[index - 1] if index else "", "next": "".join(tokens[index + 1 : index + 2])}


def write(root, points=None, scenes=2, samples=3, turns=6, other_rows=2, seed=0):
    """Returns the folder of the tables. A scene begins with a key frame, and has another after every `turns` sweeps
    (10 in nuScenes). Each of the other sensors has `other_rows` for a sample, and no files. Each sweep is `points`,
    which are x, y, z, intensity and ring, in another order and with a little noise. Without them, there are only
    tables."""
    folder = Path(root, "v1.0-mini")
    folder.mkdir(parents=True)
    with contextlib.ExitStack() as stack:
        tables = {name: stack.enter_context(Table(folder / f"{name}.json")) for name in TABLES}
        writer = Writer(tables, seed)
        log = writer.token()
        tables["log"].add(token=log, location="singapore-onenorth")
        tables["map"].add(token=writer.token(), log_tokens=[log], filename="map.png")
        Path(root, "map.png").touch()
        for _ in range(scenes):
            writer.add_scene(log, samples, turns, other_rows)
    noise = np.random.default_rng(seed)
    for name in writer.scans if points is not None else []:
        scan = np.roll(np.float32(points), noise.integers(len(points)), 0)
        scan[:, :3] += noise.normal(0, 0.02, (len(scan), 3))
        Path(root, name).parent.mkdir(parents=True, exist_ok=True)
        scan.tofile(Path(root, name))
    return folder
