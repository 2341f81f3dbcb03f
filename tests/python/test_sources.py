"""The source of each launch. Most of these need PyTorch, for which a build for CPUs will do."""

import sys
from importlib.util import find_spec
from pathlib import Path

import gpurr
import pytest
from driving import run, script, write

pytestmark = pytest.mark.usefixtures("stand_in")
needs_torch = pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is not installed")

MODEL = """
    import torch, torch.nn.functional as F
    from torch import nn
    from torch_on_stand_in import fuse

    @torch.compile(backend=fuse)
    def swiglu(both):
        gate, up = both.chunk(2, -1)
        return F.silu(gate) * up

    class MLP(nn.Module):
        def __init__(self):
            super().__init__()
            self.up, self.down = nn.Linear(4, 8, bias=False), torch.ones(4, 4)

        def forward(self, x):
            hidden = swiglu(self.up(x))
            return torch.mm(hidden, self.down)

    class Layer(nn.Module):
        def __init__(self):
            super().__init__()
            self.mlp = MLP()

        def forward(self, x):
            return x + self.mlp(x)

    model = nn.Sequential(Layer(), Layer()).requires_grad_(False)
    step = lambda: model(torch.ones(2, 4))
    """


def test_lines_are_recorded_only_when_asked_for():
    done = script("""
        import gpurr, sys
        gpurr.enable_recording()
        import cuda
        def inner():
            cuda.third()
        for sources in (True, False):
            with gpurr.window(f"{sources}.gpurr", sources=sources):
                cuda.mix()
                inner()
                cuda.mix()
                print(sys.gettrace() is not None, end=" ")
            print(sys.gettrace(), sys.getprofile())
        """)
    assert done.stdout.splitlines() == ["True None None", "False None None"]
    assert gpurr.open("True.gpurr").launches["source"].tolist() == ["script.py:8", "script.py:5", "script.py:10"]
    assert gpurr.open("False.gpurr").launches["source"].tolist() == [None] * 3
    assert gpurr.open("True.gpurr").replay(backend="hw", repeat=2).verified


def test_lines_that_an_edit_moved_are_still_compared_with_themselves():
    for name, edit in (("old", ""), ("new", "# a comment\n")):
        script(
            f"import gpurr\ngpurr.enable_recording()\nimport cuda\n{edit}"
            f"with gpurr.window('{name}.gpurr', sources=True):\n    cuda.mix()\n    cuda.third()\n"
        )
    rows = gpurr.compare(gpurr.open("old.gpurr").replay(), gpurr.open("new.gpurr").replay()).ranges
    assert sorted((row.name, row.base_launches, row.new_launches) for row in rows) == [
        ("script.py:6", 1, 1),
        ("script.py:7", 1, 1),
    ]


@needs_torch
def test_modules_lines_and_operators_are_named_and_nothing_is_compiled_again():
    write("model.py", MODEL)
    done = script("""
        import gpurr
        gpurr.enable_recording()
        from model import step
        from torch_on_stand_in import compiled_graphs
        expected = step()
        with gpurr.window("w.gpurr", sources=True):
            result = step()
        print(len(compiled_graphs), result.equal(expected))
        """)
    assert done.stdout == "1 True\n"
    layer = ["{}.mlp.up, model.py:16, linear", "{}.mlp, model.py:5", "{}.mlp, model.py:17, mm"]
    expected = [source.format(index) for index in (0, 1) for source in layer]
    assert gpurr.open("w.gpurr").launches["source"].tolist() == expected


@needs_torch
def test_the_plugin_passes_a_harmless_change_and_names_the_line_of_a_graph_break():
    def gate(old, new, flag, status=0):
        write("model.py", MODEL.replace(old, new))
        return run(sys.executable, "-m", "pytest", "--gpurr-sources", flag, "base", status=status).stdout

    write(
        "test_model.py",
        """
        from model import step

        def test_step(gpurr_window):
            step()
            with gpurr_window(repeat=3):
                step()
        """,
    )
    gate("", "", "--gpurr-save")
    assert ": same" in gate("hidden = swiglu", "# tidy\n            hidden = swiglu", "--gpurr")
    broken = "gate = F.silu(gate); torch._dynamo.graph_break()\n        return gate * up"
    said = gate("return F.silu(gate) * up", broken, "--gpurr", status=1)
    for text in (said, Path("gpurr-reports/test_model.test_step.html").read_text()):
        assert "from *.mlp, model.py:8" in text
