"""The report's picture from above: the robot's path, and where it has put each track."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from biear_ros.evaluation.report.plots import MOST_IDS, MOST_POINTS, SOUND, TRACKS, figure
from biear_ros.position.place import ELLIPSE, principal_axes
from biear_ros.units import Array


def floor_plan(poses: Array, said: Array, true: Array) -> Figure:
    """`said` and `true` are tables of PLACE. A track is drawn where it was last put."""
    picture = figure(5)
    axes = picture.subplots()
    axes.plot(*poses[:: len(poses) // MOST_POINTS + 1, :2].T, color=SOUND, label="The head's path")
    if len(true := true[np.isfinite(true["x"])]):
        true = true[:: len(true) // MOST_POINTS + 1]
        axes.scatter(true["x"], true["y"], 30, "#444444", marker="x", lw=0.8, label="True")
    said = said[np.isfinite(said["x"])][::-1]
    _, last, counts = np.unique(said["id"], return_index=True, return_counts=True)
    for row in said[last[np.argsort(-counts, kind="stable")[:MOST_IDS]]]:
        centre, colour = (row["x"], row["y"]), TRACKS[row["id"] % len(TRACKS)]
        long, short, radians = principal_axes(row["xx"], row["xy"], row["yy"])
        width, height = (2 * ELLIPSE**0.5 * x for x in (long, short))
        axes.add_patch(
            Ellipse(centre, width, height, angle=np.degrees(radians), color=colour, alpha=0.25)
        )
        axes.scatter(*centre, 14, colour)
        axes.annotate(f"#{row['id']}", centre, (4, 4), textcoords="offset points", size=9)
    axes.set(xlabel="x (m)", ylabel="y (m)", aspect="equal", adjustable="datalim")
    axes.grid(color="#e6e6e6")
    axes.legend(frameon=False)
    return picture
