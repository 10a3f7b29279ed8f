"""Runs the examples of each page as examples.py describes, and checks the pages' flags and links."""

import importlib.util
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from release import miniatures, model_table
from release.examples import RUNNERS, blocks, run_block, run_examples, runnable
from support import tool

PAGES = [tool.ROOT / "README.md", *sorted(tool.ROOT.glob("docs/*.md"))]
# What a block may need, beside a data set.
RUN_BY_ANOTHER_TEST = {
    "root",  # This and the next build the project. test_new_debian.py runs them.
    "micromamba",
    "PyTorch",  # This and the next two are at hand in tests/conformance_pytorch.
    "ONNX Runtime",
    "transformers",
    "Slurm",  # This and the next two are run below, on one machine.
    "Kubernetes",
    "GNU parallel",
}
NEVER_RUN = {"CUDA", "TensorRT", "Nsight Systems"}


@pytest.mark.parametrize("page", filter(runnable, PAGES), ids=lambda page: page.name)
def test_examples_run(page):
    has_package = importlib.util.find_spec("tensorprep") is not None
    if "import tensorprep" in page.read_text() and not has_package:
        pytest.skip("this build has no Python package")
    run_examples(page)


def run_cluster_example(needs):
    """With the working folder in place of /data."""
    (block,) = (block for block in blocks(tool.ROOT / "docs/large-runs.md") if block.needs == needs)
    shutil.copytree(tool.SAMPLES / "pictures", "photos")
    run_block(replace(block, text=block.text.replace("/data", str(Path.cwd()))))


@pytest.mark.skipif(not shutil.which("parallel"), reason="GNU parallel is not installed")
def test_the_example_for_gnu_parallel():
    Path("hosts").write_text(":\n")  # This machine, without SSH.
    run_cluster_example("GNU parallel")
    assert len(tool.records("tensors")) == 3


def record_calls_of(monkeypatch, *programs):
    """Puts stand-ins on the PATH, which add their arguments to the file `calls` and print a job number."""
    for program in programs:
        tool.write_script(program, '#!/bin/sh\necho "$@" >>calls\necho 7')
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)


def test_the_example_for_slurm_submits_two_jobs(monkeypatch):
    """tests/slurm/cluster_test.sh gives such jobs to a real Slurm."""
    Path("scripts").symlink_to(tool.ROOT / "scripts")
    record_calls_of(monkeypatch, "sbatch")
    run_cluster_example("Slurm")
    tasks, merge = Path("calls").read_text().splitlines()
    assert ("--array=0-63" in tasks, "--dependency=afterany:7" in merge) == (True, True)


def status_of_pod(job, index=0):
    (container,) = job["template"]["spec"]["containers"]
    arguments = (
        argument.replace("/data", str(Path.cwd())).replace("$(JOB_COMPLETION_INDEX)", str(index))
        for argument in container["args"]
    )
    return tool.run(*arguments, status=None).returncode


def test_a_bad_image_fails_only_its_own_shard_of_the_example_for_kubernetes(monkeypatch):
    record_calls_of(monkeypatch, "docker", "kubectl")
    run_cluster_example("Kubernetes")
    named = re.findall(r"--file(?:name)? (\S+)", Path("calls").read_text())
    dockerfile, *jobs = ((tool.ROOT / name).read_text() for name in named)
    assert 'ENTRYPOINT ["tensorprep"]' in dockerfile
    shards, merge = (yaml.safe_load(job)["spec"] for job in jobs)
    Path("photos/broken.jpg").write_text("not a picture")

    (status,) = filter(None, [status_of_pod(shards, index) for index in range(shards["completions"])])
    rules = shards["podFailurePolicy"]["rules"]
    actions = [rule["action"] for rule in rules if status in rule.get("onExitCodes", {}).get("values", [])]
    assert actions == ["FailIndex"]
    status_of_pod(merge)
    assert sorted("error" in record for record in tool.records("tensors")) == [False, False, False, True]


def test_no_example_is_passed_over_for_an_unknown_reason():
    known = {None, *miniatures.WRITERS, *RUN_BY_ANOTHER_TEST, *NEVER_RUN}
    for page in PAGES:
        for block in blocks(page):
            assert block.needs in known, (page, block)
            assert block.file or block.language in {*RUNNERS, "text", "cmake"}, (page, block)


def test_all_output_in_the_tutorial_follows_its_example():
    unchecked = [block for block in blocks(tool.ROOT / "docs/tutorial.md") if block.language == "text"]
    assert all(block.file for block in unchecked)


def test_the_table_of_models_is_the_programs():
    assert (tool.ROOT / "docs/model-table.md").read_text() == model_table.page()


def help_text():
    commands = re.findall(r"^  (\w+)  +[A-Z]", tool.run("--help").stdout.decode(), re.MULTILINE)
    return "".join(tool.run(command, "--help").stdout.decode() for command in commands)


def test_every_flag_is_documented_and_every_link_leads_somewhere():
    documented = set(re.findall(r"--[a-z-]+", "".join(page.read_text() for page in PAGES)))
    assert set(re.findall(r"--[a-z-]+", help_text())) - documented == set()
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page, target)
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], (
                page,
                anchor,
            )
