"""All keywords of a call or a loader, checked and sorted by what they concern."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import _native
from ._inputs import Boxes, Inputs, corners_of, encoded_path, is_one_input, native_input
from ._options import RunOptions, take_run_options
from ._settings import MAX_KEPT_JOBS, job_of


class Request(NamedTuple):
    job: _native.Job
    options: RunOptions
    list_path: bytes | None
    null: bool
    boxes: Boxes | None


# A picture's work pushes the interpreter out of the processor's caches, after which even reading a few keywords takes
# tens of microseconds.
_kept_requests: dict[tuple[Any, ...], Request] = {}


def _is_constant(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_constant, value))
    return value is None or type(value) in (str, int, float, bool)


def request_of(job_name: str, keywords: Mapping[str, Any], processor_overrides: str = "{}") -> Request:
    key = (job_name, processor_overrides, *keywords.items())
    try:
        if (kept := _kept_requests[key]).job.is_current():
            return kept
    except (KeyError, TypeError):  # A list or an array cannot be part of a key.
        pass

    settings = dict(keywords)
    options = take_run_options(settings)
    listed, null = settings.pop("list", None), bool(settings.pop("null", False))
    boxes_are_given = not isinstance(settings.get("boxes"), (str, os.PathLike, type(None)))
    boxes = settings.pop("boxes") if boxes_are_given else None
    job = job_of(job_name, settings, boxes_are_given, processor_overrides)
    request = Request(job, options, None if listed is None else encoded_path(listed), null, boxes)
    # Which GPU a plain "cuda" means can change.
    if _is_constant(key) and keywords.get("device") != "cuda":
        if len(_kept_requests) >= MAX_KEPT_JOBS:
            _kept_requests.clear()
        _kept_requests[key] = request
    return request


def samples_of(request: Request, inputs: Inputs, for_loader: bool = False) -> _native.Samples:
    job, options, list_path, null, boxes = request
    is_sequence = not is_one_input(inputs)
    if not is_sequence:
        is_listed = inputs is None and (list_path is not None or job.has_own_input)
        given = [] if is_listed else [native_input(inputs, 0, job)]
    elif isinstance(inputs, Mapping):
        raise TypeError("the inputs are a mapping, and not one input or a sequence of them")
    else:
        given = [native_input(value, place, job) for place, value in enumerate(inputs)]
    if boxes is not None:
        is_batch = is_sequence or len(getattr(inputs, "shape", ())) == 4
        boxes = [corners_of(of_picture) for of_picture in (boxes if is_batch else [boxes])]
    stacks = is_sequence or for_loader or list_path is not None
    return _native.Samples(job, given, boxes, list_path, null, stacks, for_loader, options.runner.gpu)
