import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from scenery import ROOT


def requirements(name, python):
    lines = (line.split("#")[0].strip() for line in (ROOT / name).read_text().splitlines())
    listed = [Requirement(line) for line in lines if line and not line.startswith("-")]
    wanted = [x for x in listed if not x.marker or x.marker.evaluate({"python_version": python})]
    return {x.name: x.specifier for x in wanted}


@pytest.mark.parametrize(("python", "numpy"), [("3.10", 1), ("3.12", 1), ("3.13", 2), ("3.14", 2)])
def test_a_robot_gets_the_numpy_that_its_ros_was_built_with(python, numpy):
    allowed = requirements("requirements-ros.txt", python).get("numpy", SpecifierSet())
    assert max(allowed.filter(["1.26.4", "2.3.5"])).startswith(str(numpy))


@pytest.mark.parametrize("name", ["requirements-ros.txt", "tools/requirements-dev.txt"])
def test_setuptools_suits_torch_and_colcon_and_gets_a_packaging_that_it_works_with(name):
    wanted = requirements(name, "3.10")
    assert list(wanted["setuptools"].filter(["59.6.0", "68.1.2", "79.0.1", "80.9.0"])) == ["79.0.1"]
    assert list(wanted["packaging"].filter(["21.3", "24.0", "25.0"])) == ["25.0"]


def test_no_extra_admits_a_torch_that_lacks_is_exporting():
    [torch] = map(Requirement, re.findall(r'"(torch[>=][^"]*)"', (ROOT / "setup.py").read_text()))
    assert list(torch.specifier.filter(["2.5.1", "2.6.0", "2.7.0"])) == ["2.7.0"]


def test_the_readme_installs_the_ros_packages_that_the_manual_starts():
    readme = (ROOT / "README.md").read_text()
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    started = set(re.findall(r"ros2 launch (\w+) \S+\.launch", manual))
    started -= {"biear_ros", "whisper_bringup"}  # whisper_ros is optional, and is linked to.
    started |= set(
        re.findall(r'_installed\("(\w+)"', (ROOT / "launch/localize.launch.py").read_text())
    )
    assert "audio_capture" in started
    assert all(f"ros-$ROS_DISTRO-{name.replace('_', '-')}" in readme for name in started)
    assert readme.index("apt update") < readme.index("apt install")


@pytest.mark.parametrize("name", ["localize", "evaluate"])
def test_a_launch_file_finds_pydantic_from_the_systems_python(name, tmp_path):
    """Like Ubuntu's, this Python has ROS and old packages, and does not see the environment."""
    pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")
    import ament_index_python

    (tmp_path / "ament_index_python").symlink_to(Path(ament_index_python.__file__).parent)
    for too_old in ("pydantic", "typing_extensions"):
        (tmp_path / f"{too_old}.py").touch()
    statements = ast.parse((ROOT / f"launch/{name}.launch.py").read_text()).body
    first = next(x for x in map(ast.unparse, statements) if re.match(r"\w+ biear_ros", x))
    code = f"import typing_extensions; {first}; import biear_ros.config as c; c.NodeConfig()"
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}:{os.environ['PYTHONPATH']}"}
    subprocess.run([sys.executable, "-S", "-c", code], env=environment, cwd=tmp_path, check=True)


def test_all_advice_to_install_torch_names_its_cpu_build():
    files = [*ROOT.glob("biear_ros/**/*.py"), *ROOT.glob("training/**/*.py"), ROOT / "README.md"]
    lines = [line for path in files for line in path.read_text().splitlines()]
    advice = [line for line in lines if re.search(r'pip install "?torch', line)]
    assert advice
    assert [line for line in advice if "whl/cpu" not in line] == []
