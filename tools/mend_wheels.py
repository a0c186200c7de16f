"""Point the ROS wheels' CMake files at this Python and NumPy, not their build machine's."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy

FOLDERS = {
    r"/opt/python/[^\";]*/numpy/_?core/include": numpy.get_include(),
    r"/opt/python/[^\";]*/include/python3\.\d+": sysconfig.get_path("include"),
}

for path in Path(sys.prefix, "share").rglob("*.cmake"):
    text = mended = path.read_text()
    for pattern, folder in FOLDERS.items():
        mended = re.sub(pattern, folder, mended)
    if mended != text:
        path.write_text(mended)
