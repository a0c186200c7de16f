"""A robot that wakes on its name, turns to the person, greets them once, and prints their words.

It publishes what to say on `say`, and `hush` when it is interrupted, for your speech synthesiser.
docs/conversation.md starts it. Copy it, and change what you like.
"""

from std_msgs.msg import Empty, String

from biear_ros.examples.turn_to_speaker import TurnToSpeaker, run, seconds
from biear_ros.msg import Interruption, PersonArray, Transcript

AWAKE_SECONDS = 20.0  # It falls asleep this long after the last words that were meant for it.


class Receptionist(TurnToSpeaker):
    """The localizer keeps the focus on whoever has said a wake phrase, and the robot faces it."""

    def __init__(self) -> None:
        super().__init__("receptionist")
        self._say = self.create_publisher(String, "say", 10)
        self._hush = self.create_publisher(Empty, "hush", 10)
        self.create_subscription(Transcript, "transcripts", self._on_transcript, 10)
        self.create_subscription(Interruption, "interruptions", self._on_interruption, 10)
        self._last: Transcript | None = None  # what the visitor has said last, while it is awake
        self._greeted: set[str] = set()

    def on_people(self, message: PersonArray) -> None:
        """It faces only the visitor who has woken it."""
        now = seconds(message.header.stamp)
        if self._last and abs(now - seconds(self._last.end)) > AWAKE_SECONDS:
            self._last = None
        visitors = (x for x in message.people if x.focus and self._is_visitor(x.id, x.name))
        self.focus_id = next((x.id for x in visitors), 0)

    def _is_visitor(self, id_: int, person: str) -> bool:
        if not self._last:
            return False
        return person == self._last.person if person and self._last.person else id_ == self._last.id

    def _on_transcript(self, heard: Transcript) -> None:
        if not heard.wake and not self._is_visitor(heard.id, heard.person):
            return
        self._last = heard
        print(f"{heard.person or f'#{heard.id}'}: {heard.text}", flush=True)
        if heard.person and heard.person not in self._greeted:
            self._greeted.add(heard.person)
            self._speak(f"Hello, {heard.person}." if heard.enrolled else "Hello, and welcome.")
        elif heard.wake:  # A name alone is often too short to know the voice by.
            self._speak("Yes?")

    def _on_interruption(self, _: Interruption) -> None:
        print("The robot is interrupted.", flush=True)
        self._hush.publish(Empty())

    def _speak(self, text: str) -> None:
        print(f"robot: {text}", flush=True)
        self._say.publish(String(data=text))


def main() -> int:
    """Run until Ctrl-C."""
    return run(Receptionist)


if __name__ == "__main__":
    main()
