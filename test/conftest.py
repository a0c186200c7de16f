import csv
import math
import os

import numpy as np
import pytest
import soundfile

from biear_ros import Listener, ListenerConfig
from biear_ros.calibration.writing import write_sofa
from biear_ros.cli.main import main
from biear_ros.config import CLAP_HUB_NAME
from biear_ros.doctor import speed
from biear_ros.dsp import machines
from biear_ros.errors import BiearError
from biear_ros.models import clap_files, whisper_folder
from biear_ros.models.voice_model import VoiceModel
from biear_ros.simulation.data import SPLITS
from scenery import RATE, ROOT, generic, scene, siren, voice

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 60)


@pytest.fixture(scope="session", autouse=True)
def open_networks():
    """Listeners that live at once share their networks, so this one spares all others the load."""
    listener = Listener(ListenerConfig(head="array:respeaker_usb"))
    listener.separate(utterances=True)
    return listener


@pytest.fixture(scope="session")
def kit():
    folder = ROOT / os.environ.get("BIEAR_DATA", "../shared/data")
    if not (folder / "responses.csv").exists():
        pytest.skip("needs the data kit: set BIEAR_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """The smallest data folder that trains."""
    folder = tmp_path_factory.mktemp("data")
    rng = np.random.default_rng(0)
    write_sofa(generic(), folder / "head.sofa")
    sounds = {
        "speech": voice(1, 6),
        "events": machines.cry(rng, RATE),
        "noise": machines.hiss(rng, RATE),
    }
    for table, signal in sounds.items():
        soundfile.write(folder / f"{table}.wav", signal / np.abs(signal).max(), RATE)
    head = {"path": "head.sofa", "kind": "head", "head": "h", "positions": 360, "distances_m": 1.5}
    rows = {table: {"path": f"{table}.wav", "label": "cat"} for table in sounds}
    for table, row in {**rows, "responses": head}.items():
        with (folder / f"{table}.csv").open("w") as file:
            writer = csv.DictWriter(file, [*row, "split", "licence"])
            writer.writeheader()
            writer.writerows({**row, "split": s, "licence": "CC0"} for s in SPLITS)
    return folder


@pytest.fixture(scope="session")
def two_talkers():
    return scene((voice(1, 4), 50), (voice(2, 4), -30))


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A bag of two talkers for 12 s, with its truth."""
    bag = tmp_path_factory.mktemp("bags") / "two"
    options = ["--data", ROOT / "demo/voices", "--seconds", 12, "--talkers", 2, "--output", bag]
    assert main(["simulate", *map(str, options)]) == 0
    return bag


@pytest.fixture(scope="session")
def turning_bag(tmp_path_factory):
    """One talker for 12 s, and a robot that turns and answers."""
    bag = tmp_path_factory.mktemp("bags") / "turning"
    options = ["--data", ROOT / "demo/voices", "--seconds", 12, "--talkers", 1, "--output", bag]
    options += ["--turn-speed", 90, "--self-speech-db", 20]
    assert main(["simulate", *map(str, options)]) == 0
    return bag


@pytest.fixture(scope="session")
def driving_bag(tmp_path_factory):
    """One talker for 12 s, and a base that drives past them with a pair of 15 cm."""
    bag = tmp_path_factory.mktemp("bags") / "driving"
    options = ["--data", ROOT / "demo/voices", "--seconds", 12, "--talkers", 1, "--output", bag]
    options += ["--responses", "pair:0.15", "--drive-speed", 0.3]
    assert main(["simulate", *map(str, options)]) == 0
    return bag


@pytest.fixture(scope="session")
def evaluated(simulated):
    """The folder of its report, which also holds the predictions."""
    folder = simulated.parent / "report"
    options = [simulated, "--audio", "--output", folder, "--predictions", folder / "predictions"]
    assert main(["evaluate", *map(str, options)]) == 0
    return folder


@pytest.fixture(scope="session")
def clap():
    """The folder of the real CLAP, which is downloaded once."""
    hub = pytest.importorskip("huggingface_hub")
    # Only the hub's own client may cause a skip, so that a fault of ours fails the tests.
    try:
        hub.hf_hub_download(CLAP_HUB_NAME, "config.json")
    except hub.errors.LocalEntryNotFoundError as error:
        pytest.skip(f"CLAP is not cached, and cannot be downloaded: {error}")
    return clap_files.locate(CLAP_HUB_NAME)


@pytest.fixture(scope="session")
def voice_model():
    """The real voice model, which pip downloads once."""
    try:
        return VoiceModel("default")
    except BiearError as error:
        if "pip cannot download" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def whisper():
    """The name of the smallest real Whisper, which is downloaded and converted once."""
    hub, name = pytest.importorskip("huggingface_hub"), "openai/whisper-tiny"
    try:
        hub.hf_hub_download(name, "config.json")
    except hub.errors.LocalEntryNotFoundError as error:
        pytest.skip(f"Whisper is not cached, and cannot be downloaded: {error}")
    whisper_folder.locate(name)
    return name


@pytest.fixture(scope="session")
def talker_and_siren():
    return scene((voice(1, 3), 50), (siren(3), -40))


@pytest.fixture
def robot(tmp_path):
    from robot import Robot

    robot = Robot(tmp_path)
    yield robot
    robot.close()


@pytest.fixture
def stays_on_device(monkeypatch):
    """PyTorch's `meta` device computes nothing, and refuses CPU tensors as CUDA does."""
    import torch

    def check(trainer):
        plans = [trainer.scenes.draw(np.random.default_rng(seed)) for seed in range(2)]
        trainer.model.to("meta")
        monkeypatch.setattr(torch, "autocast", lambda *_, **__: torch.enable_grad())
        batch = trainer.scenes.render(plans, torch.device("meta"))
        if "seed" in batch:
            batch["seed"] = torch.ones(1)  # the describer reads it back
        if trainer.recipe.backend == "sectors":
            batch["audio"] = batch["audio"][..., :480]  # three frames do
        return all(loss.is_meta for loss in next(trainer.task.losses(batch)).values())

    return check


@pytest.fixture
def wav(tmp_path):
    def write(audio, name="audio.wav", rate=RATE):
        soundfile.write(tmp_path / name, audio, rate, "FLOAT" if name.endswith("wav") else None)
        return tmp_path / name

    return write


@pytest.fixture
def biear(capsys, monkeypatch):
    """Runs the command, and gives its status, output and error output."""
    # No test may depend on this computer's speed, which the doctor would judge.
    monkeypatch.setattr(speed, "TOO_BUSY", math.inf)
    monkeypatch.setattr(speed, "UPDATES", 1)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
