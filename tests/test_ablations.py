"""The benchmarks of the heuristics edit the library's source, so they must keep up with it."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from benchmarks import ablation
from shiftlearn import soft_threshold

NAMES = sorted(path.stem for path in Path(ablation.__file__).parent.glob("bench_heuristics_*.py"))
SWITCHES = {
    name: switch
    for module in NAMES
    for table in vars(import_module(f"benchmarks.{module}")).values()
    if isinstance(table, dict)
    for name, switch in table.items()
    if isinstance(switch, ablation.Switch)
}


@pytest.mark.parametrize("name", SWITCHES)
def test_each_switch_changes_its_function(name):
    switch = SWITCHES[name]
    code = switch.function.__code__
    with switch.off():
        assert switch.function.__code__ is not code
    assert switch.function.__code__ is code


def test_a_switch_lasts_for_one_measurement_and_a_stale_one_is_refused():
    values = np.array([3.0])
    with ablation.Switch(soft_threshold, "values - np", "values + np").off():
        assert soft_threshold(values, 1) == 4
    assert soft_threshold(values, 1) == 2
    with (
        pytest.raises(ValueError, match="no longer"),
        ablation.Switch(soft_threshold, "?", "").off(),
    ):
        pass
