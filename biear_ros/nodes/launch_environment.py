"""Importing this module lets a launch file use the packages of the nodes' Python.

`ros2 launch` runs on the system's Python. The launch files check the settings with pydantic 2,
which Ubuntu lacks, and which the nodes have in their virtual environment. Only the launch process
is changed, and not the environment of any program that it starts.
"""

import subprocess
import sys
from pathlib import Path

from ament_index_python import get_package_prefix


def _packages_of_the_nodes() -> str:
    script = Path(get_package_prefix("biear_ros"), "lib", "biear_ros", "localizer")
    python = script.read_text().splitlines()[0].removeprefix("#!")
    question = "import sysconfig; print(sysconfig.get_path('purelib'))"
    return subprocess.check_output([python, "-c", question], text=True).strip()


if (_packages := _packages_of_the_nodes()) not in sys.path:
    sys.path.insert(0, _packages)
    # ROS may have imported Ubuntu's copy already, which is too old for pydantic.
    sys.modules.pop("typing_extensions", None)
