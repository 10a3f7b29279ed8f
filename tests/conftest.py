import numpy as np
import pytest

from support import tool

ROWS = []


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data():
    if tool.DATA is None:
        pytest.skip("TENSORPREP_DATA names no folder of real files")
    return tool.DATA


@pytest.fixture
def conforms():
    """Takes pairs of our array and the library's, adds a row to the closing table, and fails on any difference."""

    def check(case, library, pairs):
        counts = [tool.differing(got, want) for got, want in pairs]
        ROWS.append((case, library, len(counts), sum(counts)))
        assert counts
        assert {index: count for index, count in enumerate(counts) if count} == {}

    return check


@pytest.fixture
def conforms_within():
    """As `conforms`, for a library that resizes floats. Only values further apart than `tolerance` count."""

    def check(case, library, pairs, tolerance):
        counts = []
        for got, want in pairs:
            assert (got.dtype, got.shape) == (want.dtype, want.shape)
            counts.append(int(np.count_nonzero(~(np.abs(got - want) <= tolerance))))
        ROWS.append((f"{case}, within {tolerance:.0e}", library, len(counts), sum(counts)))
        assert counts
        assert {index: count for index, count in enumerate(counts) if count} == {}

    return check


def pytest_terminal_summary(terminalreporter):
    for row in [("Preset or case", "Library", "Files", "Differing values"), *ROWS] if ROWS else []:
        terminalreporter.write_line("{:<58}{:<30}{:>7}{:>18}".format(*row))
