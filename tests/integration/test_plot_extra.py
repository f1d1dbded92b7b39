"""An install without matplotlib."""

import sys

from pictures import jpeg


def test_a_plot_without_its_extra_is_refused_before_the_work(world, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    world.put("a.jpg", jpeg(0))
    refused = world.cli("calibrate", world.root, "--plot", world.base / "plot.png", code=2)
    [line] = refused.err.splitlines()
    assert "`plot` extra" in line
    assert not refused.out
