"""The ROS-free installation. colcon uses CMakeLists.txt and package.xml instead."""

from pathlib import Path

from setuptools import find_packages, setup

TORCH = ["torch>=2.7"]
# A folder from `biear save-clap` needs only tokenizers. CLAP's own checkpoint also needs the hub
# and onnx. Only SelectTSL needs PyTorch.
CLAP = ["tokenizers>=0.22", "huggingface_hub>=1.3", "onnx>=1.14"]
PROMPTS = [*TORCH, *CLAP]
WHISPER = ["ctranslate2>=4.5", "tokenizers>=0.22", "huggingface_hub>=1.3"]
TRAINING = ["transformers>=5", "onnxscript", "pyroomacoustics", "pystoi", "tensorboard"]

setup(
    name="biear_ros",
    version="0.1.0",
    description="Hearing for robots with two microphones",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=[*find_packages(include=["biear_ros*"]), *find_packages("training")],
    package_dir={"biear_training": "training/biear_training"},
    package_data={"biear_ros": ["py.typed", "weights/*", "evaluation/report/*.j2"]},
    install_requires=Path("requirements.txt").read_text().split(),
    extras_require={
        "torch": TORCH,
        "clap": CLAP,
        "people": ["onnx>=1.14"],  # A folder from `biear save-voice-model` needs nothing.
        "prompts": PROMPTS,
        "transcribe": WHISPER,
        "train": [*PROMPTS, *WHISPER, *TRAINING],
    },
    entry_points={
        "console_scripts": [
            "biear = biear_ros.cli.main:main",
            "biear-benchmark = biear_training.benchmark.main:main",
            "biear-check = biear_training.check.main:main",
            "biear-index = biear_training.index:main",
            "biear-study = biear_training.study.main:main",
            "biear-transfer = biear_training.transfer.main:main",
            "biear-train = biear_training.train:main",
        ]
    },
    options={"build": {"build_base": ".workspace/pip"}},  # colcon also writes build/
)
