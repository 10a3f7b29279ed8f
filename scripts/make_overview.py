"""Puts the demo's previews side by side, for the README. Usage: make_overview.py PREVIEW_FOLDER OUT.png"""

import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

HEIGHT, GAP, CAPTION = 220, 10, 26


def main(previews: Path, out: Path) -> None:
    pictures = {
        name: Image.open(previews / f"{name}.png").convert("RGB")
        for name in ("letterbox", "normalize", "voxelize", "masks")
    }
    side = pictures["normalize"].height
    pictures["normalize"] = pictures["normalize"].crop((0, 0, side, side))
    middle = pictures["voxelize"].height // 2
    pictures["voxelize"] = pictures["voxelize"].crop((0, middle - HEIGHT // 2, HEIGHT, middle + HEIGHT // 2))
    panels = {name: ImageOps.scale(picture, HEIGHT / picture.height) for name, picture in pictures.items()}
    sheet = Image.new("RGB", (sum(panel.width + GAP for panel in panels.values()) - GAP, HEIGHT + CAPTION), "white")
    left = 0
    for name, panel in panels.items():
        sheet.paste(panel, (left, 0))
        ImageDraw.Draw(sheet).text(
            (left + panel.width / 2, HEIGHT + CAPTION / 2), name, "black", anchor="mm", font_size=16
        )
        left += panel.width + GAP
    sheet.save(out, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
