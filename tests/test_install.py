"""The launcher and the pins. The environments are real, with a pip that only keeps a record."""

import os
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.service import run

ROOT = Path(__file__).parents[1]
PYTHON_WITH_A_RECORDING_PIP = f"""#!/bin/sh
[ "$2" = venv ] || exec "{sys.executable}" "$@"
"{sys.executable}" "$@" --without-pip
cat >.venv/bin/pip <<END
#!/bin/sh
[ "\\$1" = --version ] && echo "pip from $(pwd -P)/.venv/lib" && exit
echo "\\$PIP_CONSTRAINT \\$*" >>installs
ln -sf /bin/echo .venv/bin/samesong
END
chmod +x .venv/bin/pip
"""
OLD_PYTHON = f"""#!/bin/sh
[ "$1" = --version ] && echo "Python 3.13.7" && exit
exec "{sys.executable}" -c "import sys; sys.version_info = (3, 13, 7); $2"
"""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    folder = tmp_path / "my checkout"
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    for name in ("samesong", "pyproject.toml", "constraints.txt", ".python-version"):
        shutil.copy(ROOT / name, folder)
    monkeypatch.setenv("PYTHON", str(script(tmp_path / "python", PYTHON_WITH_A_RECORDING_PIP)))
    return folder


def installs(checkout):
    return (checkout / "installs").read_text().splitlines()


def test_the_launcher_installs_the_pins_once_and_again_when_they_change(checkout):
    for _ in range(2):
        assert run(checkout / "samesong", "demo").stdout == "demo\n"
    assert installs(checkout) == ["constraints.txt install --quiet --editable ."]
    (checkout / "constraints.txt").write_text("av==19.0.0\n")
    run(checkout / "samesong")
    assert len(installs(checkout)) == 2


def test_an_old_python_is_refused_and_leaves_nothing_in_the_way(checkout, tmp_path):
    old = os.environ | {"PYTHON": str(script(tmp_path / "old", OLD_PYTHON))}
    refusal = run(checkout / "samesong", env=old, status=1).stderr
    assert "needs Python 3.14 or later" in refusal and "is Python 3.13.7" in refusal
    assert not (checkout / ".venv").exists()
    assert run(checkout / "samesong", "demo").stdout == "demo\n"


def test_an_environment_of_an_old_python_is_made_again(checkout):
    script(checkout / ".venv/bin/python", OLD_PYTHON)
    script(checkout / ".venv/bin/pip", f"#!/bin/sh\necho pip from {checkout}/.venv/lib")
    assert run(checkout / "samesong", "demo").stdout == "demo\n"


@pytest.mark.parametrize("working", ["named", "default"])
def test_the_named_python_is_preferred_and_else_the_default_serves(checkout, tmp_path, working):
    names = {"named": "python" + (ROOT / ".python-version").read_text().strip()}
    for role, name in (names | {"default": "python3"}).items():
        text = PYTHON_WITH_A_RECORDING_PIP if role == working else "#!/bin/sh\nexit 127"
        script(tmp_path / "bin" / name, text)
    env = os.environ | {"PYTHON": "", "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    assert run(checkout / "samesong", "demo", env=env).stdout == "demo\n"


def test_a_moved_checkout_gets_an_environment_of_its_own(checkout, tmp_path):
    run(checkout / "samesong")
    moved = checkout.rename(tmp_path / "moved")
    (tmp_path / "link").symlink_to(moved / "samesong")
    run(tmp_path / "link")
    assert f"{moved}/.venv" in run(moved / ".venv/bin/pip", "--version").stdout
    assert len(installs(moved)) == 2


@pytest.mark.parametrize("python", ["3.14", "3.15"])
def test_each_dependency_has_one_pin_within_its_range(python):
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    assert all(not pin.url and str(pin.specifier).startswith("==") for pin in pins)
    system = {"python_version": python, "python_full_version": f"{python}.0"}
    system |= {"sys_platform": "linux", "platform_machine": "x86_64"}
    pins = [pin for pin in pins if not pin.marker or pin.marker.evaluate(system)]

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in map(Requirement, group):
            name = canonicalize_name(wanted.name)
            versions = [str(pin.specifier)[2:] for pin in pins if pin.name == name]
            assert [v in wanted.specifier for v in versions] == [True], f"{name}: run scripts/pin"
