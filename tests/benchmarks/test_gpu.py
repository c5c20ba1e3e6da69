import sys
from pathlib import Path

from tests.support.service import run

ROOT = Path(__file__).parents[2]
ON_A_GPU_HOST = """
import importlib.metadata as metadata, re, runpy, sys

def name(text):
    return re.match(r"[\\w.-]+", text)[0].lower().replace("_", "-")

lacking = {name(text) for text in metadata.requires("samesong")}
lacking -= {"torch", "numpy", "scipy", "numba", "safetensors"}
lacking -= set(map(name, metadata.requires("torch")))
for module, packages in metadata.packages_distributions().items():
    if lacking.intersection(map(name, packages)):
        sys.modules[module] = None
assert sys.modules["av"] is None
runpy.run_module("benchmarks.gpu", run_name="__main__")
"""


def test_the_small_form_runs_with_five_libraries_and_agrees():
    done = run(sys.executable, "-c", ON_A_GPU_HOST, "--device", "cpu", "--small", cwd=ROOT)
    agreeing = [line.partition(":")[0] for line in done.stdout.splitlines() if "agrees" in line]
    assert agreeing == ["bundled networks", "VINet", "words encoder", "training"]
