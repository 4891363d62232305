PYTHON ?= python3
BIN := .venv/bin
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
INSTALL := $(BIN)/python -m pip install --quiet -c constraints.txt
FRAMEWORKS := tensorflow-cpu,mindspore,paddle,tvm,onnxruntime
ROUTES := torch-onnx,tensorflow-onnx,litert,openvino
GUIDES := tensorflow-to-mindspore torch-to-mindspore torch-to-paddle paddle-to-mindspore
SWEEP_TESTS := tests/sweep/test_sweep_accept.py
NEED_NO_LARGE_FRAMEWORK := tests/comparing tests/results tests/reference tests/kernels/test_general.py tests/casefile/test_load.py \
	tests/report/test_formats.py tests/gate/test_baseline.py tests/gate/test_commands.py tests/cli/test_run.py \
	tests/importers/test_onnx_runtime.py

.PHONY: programs bytecode report test lint accept lowest gpu guides findings routes

report: .venv/.report
	$(BIN)/conformance run cases

test: programs bytecode .venv-onnxruntime-1.17/.ready
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The shortest steps come first, so that they fail early.
# A sweep's budget is wall time, so the sweeps get a core each. Other tests start several jobs, and would starve them.
accept: programs bytecode lowest .venv-actionlint/.ready \
		.venv-onnxruntime-1.17/.ready .venv-paddle-2.6/.ready .venv-tensorflow-2.15/.ready
	$(BIN)/python tools/tie_rules.py --check
	$(BIN)/python benchmarks/capture_overhead.py
	$(BIN)/python benchmarks/compare_cost.py
	$(BIN)/conformance bench
	$(BIN)/python benchmarks/growth.py
	$(BIN)/pytest -n 2 --dist loadgroup -m accept -rP $(SWEEP_TESTS)
	$(BIN)/pytest -n 2 --dist worksteal -m "accept and not gpu" --ignore $(SWEEP_TESTS)

# Left out are a test that needs PyTorch, and two that need a recent ONNX Runtime: for opset 22 and ceil windows.
lowest: .venv-lowest/.ready
	.venv-lowest/bin/pytest $(NEED_NO_LARGE_FRAMEWORK) -k "not every_promise and not the_runtime_computes and not its_models_opset"

# Tests the GPU builds in PYTHON's own environment, which it leaves as it is.
gpu:
	$(PYTHON) tools/gpu.py

guides: .venv/.test
	set -e; for guide in $(GUIDES); do \
		rm -rf reports/$$guide; \
		$(BIN)/conformance map $${guide%-to-*} $${guide#*-to-} --format markdown --out reports/$$guide; \
	done

findings: .venv/.test
	$(BIN)/python tools/findings_page.py
	$(BIN)/python tools/tie_rules.py

routes: .venv/.test
	$(BIN)/python tools/routes_page.py

# The tests start the command hundreds of times, and each start would compile it where Python writes no bytecode.
bytecode: .venv/.test
	$(BIN)/python -m compileall -q conformance

# For the tests of the pages, of TensorFlow's C++ API and torch.compile, and of installing from git.
programs:
	@missing=$$(for program in chromium g++ git; do command -v $$program >/dev/null || echo $$program; done); \
	if [ -n "$$missing" ]; then \
		command -v apt-get >/dev/null || { echo "The tests need these programs:" $$missing; exit 1; }; \
		echo "Installing with apt-get:" $$missing; \
		$(AS_ROOT) apt-get update -qq && $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $$missing; \
	fi

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.report: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[$(FRAMEWORKS)]'
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[$(FRAMEWORKS),$(ROUTES),torch,flax,cluster,dev]'
	$(INSTALL) --no-deps paddle2onnx
	touch $@ .venv/.report

.venv-actionlint/.ready:
	micromamba create --quiet --yes --prefix ./$(@D) --channel conda-forge actionlint
	touch $@

# Each dependency, and ONNX Runtime, at the lowest version that pyproject.toml allows.
.venv-lowest/.ready: pyproject.toml tools/lowest_versions.py
	$(PYTHON) -m venv --clear $(@D)
	$(PYTHON) tools/lowest_versions.py onnxruntime > $(@D)/lowest.txt
	$(@D)/bin/python -m pip install --quiet -c $(@D)/lowest.txt -e '.[onnxruntime]' hypothesis junitparser psutil pytest
	touch $@

# Older frameworks for the upgrade tests. This package is not installed in them.
.venv-%/.ready: tests/environments/%.txt
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/python -m pip install --quiet -r $<
	touch $@
