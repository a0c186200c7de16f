SHELL := bash
RUN := source .workspace/env.sh &&

.PHONY: demo test setup format

demo: setup
	@$(RUN) python demo/run.py

test: setup
	$(RUN) ruff check . && ruff format --check .
	$(RUN) mypy
	$(RUN) ROS_PYTHON_CHECK_FIELDS=1 pytest

setup:
	@bash tools/setup.sh

format: setup
	$(RUN) python tools/write_config.py >config/localizer.yaml
	$(RUN) ruff format . && ruff check --fix .
