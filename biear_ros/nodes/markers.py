"""Speakers as standard messages, for RViz and for consumers without ours."""

import math

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, PoseArray, Quaternion, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from biear_ros.msg import PersonArray, Position, PositionArray, Speaker, SpeakerArray
from biear_ros.position.place import ELLIPSE, principal_axes
from biear_ros.units import DISTANCE_CLASSES, LEAST_FLATNESS

LENGTHS_M = (1.5, 0.5, 1.0, 2.0, 3.0, 4.0)  # by distance_class


def poses(heard: SpeakerArray) -> PoseArray:
    """A pose at the head for each active speaker, with its x axis towards them."""
    return PoseArray(
        header=heard.header,
        poses=[_towards(s.azimuth, _elevation(s)) for s in heard.speakers if s.active],
    )


def markers(
    heard: SpeakerArray, positions: PositionArray | None = None, people: PersonArray | None = None
) -> MarkerArray:
    """An arrow, a label and any position for each speaker and target. They replace all others."""
    drawn = [Marker(header=heard.header, action=Marker.DELETEALL)]
    places = {x.id: x for x in positions.positions} if positions else {}
    for speaker, prompts in sources(heard):
        place, rise = places.get(speaker.id), _elevation(speaker)
        tip = point_of(speaker, place)
        length = math.hypot(tip.x, tip.y, tip.z)
        tip.z += 0.2
        shared = {"header": heard.header, "id": speaker.id % 2**31, "lifetime": Duration(sec=2)}
        # RViz then takes the latest transform. Else it hides a marker that is newer than that.
        shared["frame_locked"] = True
        if positions and place and place.has_position:
            colour = _colour(speaker, bool(prompts), 0.5)
            drawn.append(Marker(**shared | _ellipse(place), color=colour))
            drawn[-1].header = positions.header
        arrows = {"speakers": (speaker.azimuth, 1.0)}
        if speaker.front_back_ambiguous:
            arrows["mirrors"] = (speaker.mirror_azimuth, 0.2)
        for namespace, (azimuth, opacity) in arrows.items():
            drawn.append(
                Marker(
                    ns=namespace,
                    type=Marker.ARROW,
                    pose=_towards(azimuth, rise),
                    scale=Vector3(x=length, y=0.05, z=0.05),
                    color=_colour(speaker, bool(prompts), opacity),
                    **shared,
                )
            )
        drawn.append(
            Marker(
                ns="labels",
                type=Marker.TEXT_VIEW_FACING,
                pose=Pose(position=tip),
                scale=Vector3(x=0.08, z=0.2),  # the width of a space, and the height of a letter
                color=_colour(speaker, bool(prompts), 1.0),
                text="\n".join([name(speaker), *person_of(speaker, people), *prompts]),
                **shared,
            )
        )
    return MarkerArray(markers=drawn)


def point_of(speaker: Speaker, place: Position | None) -> Point:
    """Where a speaker is in the head's frame. An unknown distance is taken to be a usual one."""
    rise = _elevation(speaker)
    metres = LENGTHS_M[speaker.distance_class]
    if place and place.distance > 0:  # With a position, the distance is along the floor.
        metres = place.distance / (max(math.cos(rise), LEAST_FLATNESS) if place.has_position else 1)
    flat = metres * math.cos(rise)
    x, y = flat * math.cos(speaker.azimuth), flat * math.sin(speaker.azimuth)
    return Point(x=x, y=y, z=metres * math.sin(rise))


def sources(heard: SpeakerArray) -> list[tuple[Speaker, list[str]]]:
    """Each speaker and target once, with the prompts that name it."""
    found = {x.id: x for x in (*heard.speakers, *(target.source for target in heard.targets))}
    return [(x, [t.prompt for t in heard.targets if t.source.id == x.id]) for x in found.values()]


def person_of(speaker: Speaker, people: PersonArray | None) -> list[str]:
    """Their name if it is known, and whether they are background."""
    found = [x for x in people.people if x.id == speaker.id] if people else []
    return [word for x in found for word in (x.name, "background" * x.background) if word]


def name(speaker: Speaker) -> str:
    """Its id, and its distance if that is known."""
    return f"#{speaker.id} {('', *DISTANCE_CLASSES)[speaker.distance_class]}".strip()


def _ellipse(place: Position) -> dict[str, object]:
    """The fields of a disc on the floor, which holds the source with a probability of 95%."""
    xx, xy, _, yy = place.covariance
    long, short, angle = principal_axes(xx, xy, yy)
    pose, diameter = _towards(angle), 2 * math.sqrt(ELLIPSE)
    pose.position = Point(x=place.x, y=place.y)
    scale = Vector3(x=diameter * long, y=diameter * short, z=0.03)
    return {"ns": "positions", "type": Marker.CYLINDER, "pose": pose, "scale": scale}


def _elevation(speaker: Speaker) -> float:
    return 0.0 if math.isnan(speaker.elevation) else speaker.elevation


def _towards(azimuth: float, elevation: float = 0.0) -> Pose:
    """A yaw and then a pitch, which is negative upwards."""
    sin_yaw, cos_yaw = math.sin(azimuth / 2), math.cos(azimuth / 2)
    sin_up, cos_up = math.sin(elevation / 2), math.cos(elevation / 2)
    x, y, z, w = sin_yaw * sin_up, -cos_yaw * sin_up, sin_yaw * cos_up, cos_yaw * cos_up
    return Pose(orientation=Quaternion(x=x, y=y, z=z, w=w))


def _colour(speaker: Speaker, target: bool, opacity: float) -> ColorRGBA:
    if speaker.active and target:
        return ColorRGBA(r=1.0, g=0.55, b=0.1, a=opacity)
    if speaker.active:
        return ColorRGBA(r=0.1, g=0.8, b=0.3, a=opacity)
    return ColorRGBA(r=0.6, g=0.6, b=0.6, a=opacity / 2)
