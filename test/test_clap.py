"""CLAP itself, the folder that `biear save-clap` writes, and prompts that run from it."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

from biear_ros import BiearError, Listener, ListenerConfig
from biear_ros.cli.main import main
from biear_ros.models.clap import CLIP_SAMPLES, SIZE, Clap, unit
from biear_ros.models.clap_mel import decibels
from biear_ros.models.clap_text import tokenizer
from biear_ros.prompts.adapter import RANGE_DB
from biear_ros.prompts.wording import NEGATION
from scenery import RATE, siren, voice

WOMAN, SIREN, DOG = "a woman speaking", "a siren wailing", "a dog barking"
TEXTS = [WOMAN, DOG, "bell", "This is the sound of a smoke alarm in another room.", "犬"]
NOT_A_DOG = f'The prompt "not a dog" {NEGATION}'
# Release c7197e4's save-clap copied these files of the checkpoint, unchanged.
RELEASED = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


@pytest.fixture(scope="module")
def saved_clap(clap, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "clap"
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "torch", None)
        patch.setitem(sys.modules, "transformers", None)
        assert main(["save-clap", str(folder)]) == 0
    yield folder
    for file in folder.iterdir():  # pytest keeps the folders of three runs.
        file.unlink()


def linked(source, names, folder):
    folder.mkdir()
    for name in names:
        (folder / name).symlink_to(source / name)
    return folder


def best_target(folder, audio):
    listener = Listener(ListenerConfig(clap=str(folder), prompt=SIREN))
    return round(listener.push(audio)[-1].targets[0].source.azimuth_deg, -1)


def test_our_audio_encoder_agrees_with_that_of_transformers(clap):
    ours, clip = Clap(str(clap)), voice(1, CLIP_SAMPLES / RATE)
    theirs = transformers.ClapAudioModelWithProjection.from_pretrained(clap)
    picture = torch.from_numpy(decibels(clip)).T.repeat(4, 1).expand(1, 4, -1, -1)
    with torch.inference_mode():
        vector = theirs(picture, is_longer=torch.tensor([[False]])).audio_embeds[0]
    assert ours.sound(clip) @ (vector / vector.norm()).numpy() > 0.97


def test_our_text_encoder_agrees_with_that_of_transformers(clap, saved_clap):
    tokens = transformers.AutoTokenizer.from_pretrained(clap)(TEXTS, padding=True)
    model = transformers.ClapTextModelWithProjection.from_pretrained(clap)
    with torch.inference_mode():
        theirs = unit(model(**tokens.convert_to_tensors("pt")).text_embeds.numpy())
    for folder in (clap, saved_clap):
        assert (Clap(str(folder)).texts(TEXTS) * theirs).sum(axis=1).min() > 0.9999


def test_a_long_text_is_cut_as_transformers_cuts_it(clap):
    ours = tokenizer((clap / "tokenizer.json").read_text("utf-8"))
    theirs = transformers.AutoTokenizer.from_pretrained(clap)
    for text in (DOG, "犬" * 300):
        assert ours(text) == theirs(text, truncation=True, max_length=512).input_ids


def test_a_saved_folder_hears_as_the_checkpoint_does(clap, saved_clap):
    clips = [voice(1, 2.5), voice(2, 0.4), siren(2), np.random.default_rng(0).normal(size=RATE)]
    saved, exact = (
        np.stack([model.features(clip, RANGE_DB) for clip in clips])
        for model in (Clap(str(saved_clap)), Clap(str(clap)))
    )
    for part in (np.s_[:, :SIZE], np.s_[:, SIZE:]):
        assert (unit(saved[part]) * unit(exact[part])).sum(axis=1).min() > 0.995


def test_a_released_folder_works_and_converts_in_place(
    clap, saved_clap, biear, talker_and_siren, tmp_path, monkeypatch
):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    monkeypatch.setitem(sys.modules, "torch", None)
    folder = linked(clap, RELEASED, tmp_path / "old")
    assert best_target(folder, talker_and_siren) == -40
    status, output, _ = biear("save-clap", folder)
    assert (status, "model.safetensors is kept" in output) == (0, True)
    assert all((folder / name).is_file() for name in RELEASED)
    assert (folder / "clap.json").read_text() == (saved_clap / "clap.json").read_text()
    (folder / "text.safetensors").unlink()  # It is large.


def test_a_saved_clap_works_with_no_hub_and_no_cache(saved_clap, wav, talker_and_siren, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    command = [sys.executable, "-m", "biear_ros.cli.main", "localize", wav(talker_and_siren)]

    def run(*options):
        arguments = [*command, "--jsonl", "--prompt", SIREN, *options]
        return subprocess.run(arguments, env=os.environ | offline, capture_output=True, text=True)

    last = json.loads(run("--clap", saved_clap).stdout.splitlines()[-1])
    best = last["targets"][0]
    assert (best["prompt"], round(best["azimuth_deg"], -1)) == (SIREN, -40)
    refused = run()
    assert (refused.returncode, "Traceback" in refused.stderr) == (2, False)
    assert "biear save-clap" in refused.stderr


@pytest.mark.parametrize("live", [False, True])
def test_a_saved_folder_needs_only_tokenizers(saved_clap, wav, talker_and_siren, live):
    code = f"""
import time, soundfile
from biear_ros import Listener, ListenerConfig, Prompt
audio = soundfile.read({str(wav(talker_and_siren))!r})[0]
listener = Listener(ListenerConfig(clap={str(saved_clap)!r}), live={live})
listener.set_prompts([{SIREN!r}, Prompt(cue=audio[:, 0])])
while listener.prompt_status[0] == "loading":
    time.sleep(0.05)
while not any(update.targets for update in listener.push(audio)):
    assert listener.prompt_status[0] != "failed" and listener.time < 60, listener.prompt_status
"""
    # The process for prompts inherits this setting, and lists its imports in the same output.
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    ran = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr[-1000:]
    imported = {line.split("|")[-1].strip().split(".")[0] for line in ran.stderr.splitlines()}
    assert "tokenizers" in imported
    assert not imported & {"torch", "transformers", "huggingface_hub", "onnx"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("audio.onnx", b"cut short", "audio.onnx is missing or damaged"),
        ("text.safetensors", None, "text.safetensors is missing or damaged"),
        ("clap.json", None, "lacks clap.json"),
        ("clap.json", b"{", "is damaged"),
        ("clap.json", b'{"version": 2}', "Upgrade biear_ros"),
    ],
)
def test_a_damaged_folder_is_refused_by_the_listener_and_the_doctor(
    saved_clap, biear, tmp_path, name, content, message
):
    folder = linked(saved_clap, set(os.listdir(saved_clap)) - {name}, tmp_path / "copy")
    if content:
        (folder / name).write_bytes(content)
    with pytest.raises(BiearError, match=message):
        Clap(str(folder))
    status, output, _ = biear("doctor", "--clap", folder)
    assert (status, message in output) == (2, True)


@pytest.mark.parametrize(
    ("saved", "engine", "absent", "finding"),
    [
        (True, "open_vocabulary", "torch huggingface_hub transformers", "prompts are installed"),
        (True, "open_vocabulary", "torch tokenizers", "would need: pip install tokenizers\n"),
        (True, "selecttsl", "torch", "would need: pip install torch"),
        (False, "open_vocabulary", "torch", "prompts are installed"),
        (False, "open_vocabulary", "onnx", "would need: pip install onnx\n"),
        (False, "open_vocabulary", "huggingface_hub", "would need: pip install huggingface_hub\n"),
    ],
)
def test_the_doctor_names_what_these_settings_need(
    saved_clap, biear, monkeypatch, saved, engine, absent, finding
):
    for package in absent.split():
        monkeypatch.setitem(sys.modules, package, None)
    options = ["--clap", saved_clap] if saved else []
    assert finding in biear("doctor", "--prompt-engine", engine, *options)[1]


@pytest.mark.parametrize("package", ["tokenizers", "huggingface_hub"])
@pytest.mark.parametrize("content", ["raise OSError('cannot load')", "import a_missing_part"])
def test_the_doctor_notices_a_package_that_cannot_load(
    biear, monkeypatch, tmp_path, package, content
):
    (tmp_path / f"{package}.py").write_text(content)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, package, raising=False)
    output = biear("doctor")[1]
    assert f"Prompts cannot run: {package} is installed, but fails" in output
    assert "are installed" not in output


def test_the_doctor_notices_a_tokenizers_whose_calls_have_changed(biear, monkeypatch):
    monkeypatch.setattr("tokenizers.Tokenizer", object)
    status, output, _ = biear("doctor")
    assert (status, "tokenizers is installed, but fails" in output) == (2, True)
    assert "are installed" not in output


def test_saving_clap_leaves_other_files_alone(biear, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    status, _, error = biear("save-clap", tmp_path)
    assert (status, [x.name for x in tmp_path.iterdir()]) == (2, ["notes.txt"])
    assert "holds other files" in error


@pytest.mark.parametrize("package", ["onnx", "huggingface_hub"])
def test_saving_clap_names_the_package_that_it_lacks(clap, biear, tmp_path, monkeypatch, package):
    monkeypatch.delitem(sys.modules, "biear_ros.models.clap_export", raising=False)
    monkeypatch.setitem(sys.modules, package, None)
    status, _, error = biear("save-clap", tmp_path / "new")
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert f"CLAP needs {package}" in error


def test_without_the_extra_the_remedy_is_named_and_localisation_goes_on(
    clap, monkeypatch, two_talkers
):
    monkeypatch.delitem(sys.modules, "biear_ros.models.clap_export", raising=False)
    monkeypatch.setitem(sys.modules, "onnx", None)
    listener = Listener()
    with pytest.raises(BiearError, match=r"pip install onnx.*the extra `clap`"):
        listener.set_prompts([DOG])
    assert len(listener.push(two_talkers)[-1].speakers) == 2


def test_a_warning_about_the_wording_lasts_as_long_as_its_prompt(saved_clap):
    listener = Listener(ListenerConfig(clap=str(saved_clap)))
    listener.set_prompts(["a siren", "not a dog"])
    assert listener.prompt_status == ("ready", NOT_A_DOG)
    listener.set_prompts(["a siren"])
    assert listener.prompt_status == ("ready", "")


@pytest.mark.parametrize("command", ["localize", "separate", "evaluate"])
def test_each_command_warns_once(command, saved_clap, biear, wav, two_talkers, tmp_path, caplog):
    output = [] if command == "localize" else ["--output", tmp_path / "out"]
    options = ["--prompt", "not a dog", "--clap", saved_clap, *output]
    assert biear(command, wav(two_talkers[:RATE]), *options)[0] == 0
    assert caplog.messages.count(NOT_A_DOG) == 1


def test_the_service_warns_at_once_and_the_status_goes_on_warning(saved_clap, request):
    pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")
    from biear_ros.msg import SpeakerArray
    from biear_ros.srv import SetPrompt

    robot = request.getfixturevalue("robot")
    robot.start(clap=str(saved_clap))
    reply = robot.call(SetPrompt, "localizer/set_prompt", text="not a dog")
    assert (reply.success, reply.message) == (True, f"Accepted. {NOT_A_DOG}")
    robot.until(lambda: any(x.prompt_status == SpeakerArray.READY for x in robot.messages))
    assert NOT_A_DOG in robot.messages[-1].detail
    robot.until(lambda: any("[WARN]" in x and NOT_A_DOG in x for x in robot.log.splitlines()))
    assert NEGATION not in robot.call(SetPrompt, "localizer/set_prompt", text="a dog").message
