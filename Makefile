SHELL := bash
RUN := source .workspace/env.sh &&

.PHONY: demo test mypy pytest setup format

demo: setup
	@$(RUN) python demo/run.py

test: setup
	$(RUN) colcon --log-base .workspace/log build --paths tools/other_audio_msgs --cmake-args -DBUILD_TESTING=OFF \
	  --build-base .workspace/other/build --install-base .workspace/other/install >.workspace/other.log 2>&1 \
	  || { cat .workspace/other.log; false; }
	$(RUN) ruff check . && ruff format --check .
	$(RUN) lint-imports --no-cache
	$(MAKE) --no-print-directory --jobs 2 mypy pytest

# It runs while the tests of the nodes wait for their audio.
mypy:
	$(RUN) nice mypy

# The tests of the nodes often wait, so three processes keep two cores busy.
pytest:
	$(RUN) ROS_PYTHON_CHECK_FIELDS=1 OMP_NUM_THREADS=1 pytest --numprocesses 3 --dist worksteal

setup:
	@bash tools/setup.sh

format: setup
	$(RUN) python tools/write_config.py >config/localizer.yaml
	$(RUN) ruff format . && ruff check --fix .
