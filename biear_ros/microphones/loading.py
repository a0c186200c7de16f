"""Loading the head that the setting `head` names."""

from biear_ros.errors import BiearError
from biear_ros.microphones.geometric import pair
from biear_ros.microphones.head import Head
from biear_ros.microphones.sofa import read_head
from biear_ros.paths import user_path


def load_head(name: str, receivers: tuple[int, ...], generic: Head) -> Head:
    """The name is `generic`, `pair:METRES`, or the path of a SOFA file or folder."""
    kind, colon, spacing = name.strip().partition(":")
    if kind.lower() == "generic" and not colon:
        return generic
    if kind.lower() == "array" or len(receivers) > 2:
        raise BiearError(
            f"This works on two microphones, and the head {name!r} is an array. Choose two with "
            "`channels`, and give pair:METRES, or two head_receivers."
        )
    if kind.lower() == "pair":
        try:
            metres = float(spacing.replace(",", ".").removesuffix("m"))
        except ValueError:
            raise BiearError(
                f"The head {name!r} needs the microphones' spacing in metres, such as pair:0.15."
            ) from None
        return pair(metres)
    path = user_path(name)
    if not name or not path.exists():
        raise BiearError(
            f"The head {name!r} does not exist. Give generic, pair:METRES, array:NAME, "
            "array:FILE.csv, or a SOFA file's path."
        )
    if path.suffix.lower() == ".csv":
        raise BiearError(f"The head {name!r} is a table. Give it as array:{name}.")
    return read_head(path, receivers)
