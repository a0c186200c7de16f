"""The manual's links lead somewhere, and its example programs work against the real node."""

import re

import numpy as np
import pytest

from biear_ros.config import ListenerConfig
from biear_ros.microphones.array_loading import load_array
from scenery import RATE, ROOT, array_scene, voice

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md", ROOT / "biear_ros/weights/MODEL_CARD.md"]
RESPEAKER = "array:respeaker_usb"


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def linked_files(page):
    """Each relative link of a page, with the file and the anchor that it names."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


def broken_links(page):
    return [
        link
        for link, target, anchor in linked_files(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_a_missing_file_and_a_missing_heading_count_as_broken_links(tmp_path):
    page = tmp_path / "page.md"
    links = "[a](#the-nodes-id) [b](page.md#comment) [c](gone.md) [d](https://example.org/x)"
    page.write_text(f"## The node's `id`\n\n```bash\n# comment\n```\n\n{links}\n")
    assert broken_links(page) == ["page.md#comment", "gone.md"]


def test_the_readme_links_to_every_page():
    linked = {target for _, target, _ in linked_files(ROOT / "README.md")}
    assert {page.resolve() for page in PAGES[1:]} <= linked


def test_every_page_that_the_source_names_exists():
    patterns = ["biear_ros/**/*.py", "biear_ros/weights/*.txt", "training/**/*.py", "launch/*.py"]
    texts = [path.read_text() for pattern in patterns for path in ROOT.glob(pattern)]
    named = {name for text in texts for name in re.findall(r"docs/\w+\.md", text)}
    assert "docs/conversation.md" in named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_manual_gives_the_true_lifetime_of_an_id():
    sentence = f"An id lasts through {ListenerConfig().track_lifetime:g} s of silence."
    assert sentence in (ROOT / "docs/topics.md").read_text()


def test_the_manuals_subscribers_hear_a_talker_through_a_respeaker(request, tmp_path):
    pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")
    robot = request.getfixturevalue("robot")
    programs = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/topics.md").read_text())
    for name, program in zip(["speakers.py", "utterances.py"], programs, strict=True):
        (tmp_path / name).write_text(program)
        robot.start(tmp_path / name, environment={"PYTHONUNBUFFERED": "1"})
    robot.start(head=RESPEAKER)
    robot.microphone(channels=6)
    sentence = array_scene(load_array(RESPEAKER), (voice(1, 4, [(0.5, 2.5)]), 120))

    def printed(pattern):
        return [float(number) for number in re.findall(pattern, robot.log)]

    def talk_and_see_if_both_printed():
        """A subscriber that is slow to connect misses a sentence, so the talker repeats it."""
        for chunk in np.split(sentence.astype("<f4"), 10 * len(sentence) // RATE):
            robot.send(chunk.tobytes())
        robot.until(lambda: len(robot.heard) == 10 * robot.seconds)
        whole = any(1.8 <= seconds <= 3 for seconds in printed(r"#1 spoke for (\S+) s"))
        return whole and printed(r"#1 is at (\S+) rad")

    robot.until(talk_and_see_if_both_printed)
    assert np.degrees(np.median(printed(r"#1 is at (\S+) rad"))) == pytest.approx(120, abs=10)
