"""From keywords to a job. The keywords are the rows of the job's table of settings, and their values become the
text that the flags would have."""

import functools
import os
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _native

ELEMENT_NAMES = {"float64": "f64", "float32": "f32", "float16": "f16", "bfloat16": "bf16", "uint8": "u8"}
MAX_KEPT_JOBS = 64

# Making a job reads a model's files and fills tables, which takes longer than a small picture does.
_kept_jobs: dict[tuple[Any, ...], _native.Job] = {}


@functools.cache
def _flags_of(job: str) -> dict[str, tuple[str, str]]:
    """The flag of each keyword, with what the help calls its value."""
    flags = {keyword: (flag, value_name) for keyword, flag, value_name, _, _ in _native.settings_of(job)}
    return flags | {"config": ("config", "FILE")}


def help_of(job: str) -> str:
    rows = (f"{keyword}: {summary}." for keyword, _, _, _, summary in _native.settings_of(job))
    return "\n".join(textwrap.fill(row, 112, initial_indent=" " * 8, subsequent_indent=" " * 12) for row in rows)


def _text_of(value: Any, value_name: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, (type, np.dtype)) or type(value).__name__ == "dtype":
        name = str(value).removeprefix("torch.") if type(value).__module__ == "torch" else np.dtype(value).name
        return ELEMENT_NAMES.get(name, name)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (int, float)):
        return str(value)
    if isinstance(value, (os.PathLike, bytes)):
        return os.fsdecode(value)
    if not isinstance(value, Iterable) or isinstance(value, Mapping):
        raise ValueError(f"{value!r} is not a number, a string, a path or a sequence of those")
    if value_name in ("FILE", "FOLDER", "FILE|FOLDER"):
        raise ValueError("it takes a path")
    if value_name in ("N|WxH", "WxH"):
        return "x".join(_text_of(side, "N") for side in value)
    element_name = "N|WxH" if value_name == "WxH,..." else ""
    return ",".join(_text_of(element, element_name).replace(",", "\\,") for element in value)


def settings_of(name: str, keywords: Mapping[str, Any]) -> list[tuple[str, bytes]]:
    """The flags and their texts. A keyword whose value is None counts as not given."""
    flags = _flags_of(name)
    settings = []
    for keyword, value in keywords.items():
        if keyword not in flags:
            raise ValueError(f"{keyword} is not a setting of {name}; see help(tensorprep.{name})")
        if value is not None:
            flag, value_name = flags[keyword]
            try:
                settings.append((flag, os.fsencode(_text_of(value, value_name))))
            except ValueError as error:
                raise ValueError(f"{keyword}: {error}") from None
    return settings


def job_of(name: str, keywords: Mapping[str, Any], boxes_are_given: bool, processor_overrides: str) -> _native.Job:
    settings = settings_of(name, keywords)
    key = (name, boxes_are_given, processor_overrides, *settings)
    job = _kept_jobs.get(key)
    if job is None or not job.is_current():
        if len(_kept_jobs) >= MAX_KEPT_JOBS:
            _kept_jobs.clear()
        job = _kept_jobs[key] = _native.Job(name, settings, boxes_are_given, processor_overrides)
    return job
