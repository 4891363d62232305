PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet -c constraints.txt
FRAMEWORKS := tensorflow,mindspore,paddle,tvm,onnxruntime
GUIDES := tensorflow-to-mindspore torch-to-mindspore torch-to-paddle paddle-to-mindspore

.PHONY: report test lint accept guides findings

report: .venv/.report
	$(BIN)/conformance run cases

test: .venv/.test .venv-onnxruntime-1.17/.ready .venv-actionlint/.ready
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

accept: .venv/.test .venv-onnxruntime-1.17/.ready .venv-paddle-2.6/.ready .venv-tensorflow-2.15/.ready
	$(BIN)/pytest -m "accept and not gpu"
	$(BIN)/python benchmarks/throughput.py
	$(BIN)/conformance bench

guides: .venv/.test
	set -e; for guide in $(GUIDES); do \
		$(BIN)/conformance map $${guide%-to-*} $${guide#*-to-} --format markdown --out reports/$$guide; \
	done

findings: .venv/.test
	$(BIN)/python tools/findings_page.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.report: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[$(FRAMEWORKS)]'
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[$(FRAMEWORKS),torch,jax,cluster,dev]'
	touch $@ .venv/.report

.venv-actionlint/.ready:
	command -v actionlint || micromamba create --quiet --yes --prefix ./.venv-actionlint --channel conda-forge actionlint
	mkdir -p $(@D) && touch $@

# Older frameworks for the upgrade tests. This package is not installed in them.
.venv-%/.ready: tests/environments/%.txt
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/python -m pip install --quiet -r $<
	touch $@
