"""Prints docs/model-table.md from the program's own list."""

import json

from support import tool

OPENING = """# The table of models

<!-- Generated: PYTHONPATH=tests python3 tests/release/model_table.py >docs/model-table.md -->

Find your model's class or preset below. The program prints the same list:

```sh
tensorprep presets | grep -i clip
```

"Exact" means every bit. A recipe that resizes floats is within 1e-5 of the
input's range instead, because PyTorch's own last bits depend on its number of threads.
[Models](models.md) explains `--model`.
"""


def row(*cells):
    return "| " + " | ".join(cells) + " |\n"


def result(recipe):
    return "exact" if recipe["exact"] else "within 1e-5"


def page():
    recipes = json.loads(tool.run("presets", "--json").stdout)
    text = OPENING + "\n## Hugging Face processors\n\n"
    text += "Each is run as `tensorprep COMMAND INPUT OUTPUT --model PATH`. The first backend named is the default.\n\n"
    text += row("Class", "Model types", "Command", "What it does", "Reference", "Result") + "|---" * 6 + "|\n"
    for recipe in recipes:
        if recipe["kind"] == "class":
            names = f"`{recipe['name']}`", ", ".join(recipe["model_types"]), f"`{recipe['command']}`"
            text += row(*names, recipe["description"], recipe["reference"], result(recipe))
    text += "\n## Presets\n\n" + row("Model", "Command", "Reference", "Result") + "|---" * 4 + "|\n"
    for recipe in recipes:
        if recipe["kind"] == "preset":
            command = f"`{recipe['command']} --preset {recipe['name']}`"
            text += row(recipe["description"], command, recipe["reference"], result(recipe))
    return text


if __name__ == "__main__":
    print(page(), end="")
