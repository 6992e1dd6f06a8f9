PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := $(VENV)/installed

PEERS := build/peers/$(notdir $(BIN))
LOWEST := build/lowest/$(notdir $(BIN))

NODE := build/node
WEIGHTS ?= build/weights
THREADS ?= 1

.PHONY: demo test test-page web-runtime weights test-lowest bench

demo: $(INSTALLED)
	$(BIN)/inkdigit read examples/amount.jpg examples/drawing.png examples/notebook.jpg
	rm -rf build/demo
	$(BIN)/inkdigit train --out build/demo
	$(BIN)/inkdigit predict build/demo
	$(BIN)/inkdigit predict build/demo examples/drawing.png

test: $(INSTALLED) test-page
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/pytest

# Lints the page's JavaScript and checks its types. Users need none of this: the page is served as it is written.
test-page:
ifeq ($(shell npm --version 2>/dev/null),)
	@echo "There is no npm on PATH, so the page's JavaScript is not checked. Install Node.js."
else
	$(MAKE) $(NODE)/installed
	$(NODE)/node_modules/.bin/biome ci --error-on-warnings
	$(NODE)/node_modules/.bin/tsc
endif

$(NODE)/installed: Makefile
	npm install --prefix $(NODE) --no-audit --no-fund --save-exact @biomejs/biome@2.6.12 typescript@7.1.2
	touch $@

# Bundles the web export's runtime again. The result is committed, so that users need no npm. Update LICENSES.txt beside it.
web-runtime:
	npm install --prefix build/runtime --no-audit --no-fund --save-exact @jax-js/jax@0.1.25 @jax-js/onnx@0.1.2 \
	  onnx-buf@1.20.0-1 @bufbuild/protobuf@2.17.0 esbuild@0.28.2
	cd build/runtime && echo 'export { defaultDevice, init, jit, numpy } from "@jax-js/jax"; export { ONNXModel } from "@jax-js/onnx";' \
	  | node_modules/.bin/esbuild --bundle --minify --format=esm '--external:./webg*' --outfile=../../src/inkdigit/web/static/runtime.js \
	  '--banner:js=// jax-js, bundled by `make web-runtime`. See LICENSES.txt.'

# The tests, on the lowest release that pyproject.toml allows of each dependency. PyTorch stays as constraints.txt has it:
# its lowest release is a CUDA build of several GB. The test tools have no bounds, so they come last and at their newest.
test-lowest:
	$(PYTHON) -m venv --clear build/lowest
	$(LOWEST)/python -m pip install --constraint constraints.txt --no-deps torch uv
	$(LOWEST)/python -m uv pip install --resolution lowest-direct --editable ".[train,serve,cluster]"
	$(LOWEST)/python -m uv pip install --editable ".[dev]"
	$(LOWEST)/python -m pytest

# Rebuilds the shipped networks from nothing. Run it again to go on after a stop. See docs/reader-training.md.
weights: $(INSTALLED)
	$(if $(DATA),,$(error Name the folder of data: make weights DATA=FOLDER))
	$(BIN)/python weights/fetch_fonts.py $(WEIGHTS)/fonts
	$(MAKE) --jobs 2 $(WEIGHTS)/finder.onnx $(WEIGHTS)/reader.onnx
	cp $(WEIGHTS)/finder.onnx $(WEIGHTS)/reader.onnx src/inkdigit/reading/weights
	$(BIN)/python weights/calibrate.py $(DATA) src/inkdigit/reading/weights

TRAIN = OMP_NUM_THREADS=$(THREADS) OPENCV_FOR_THREADS_NUM=1 $(BIN)/inkdigit train $* --resume \
  --glyphs $(DATA)/data/train --fonts $(WEIGHTS)/fonts
SHORT_finder := --set batch=24 --set replay=0.5 --set rate=0.005 --set steps=8000
SHORT_reader := --set batch=96 --set replay=0.6 --set rate=0.003 --set steps=7000

$(WEIGHTS)/%.onnx:
	$(TRAIN) --out $(WEIGHTS)/$*
	$(TRAIN) --out $(WEIGHTS)/$*-short --from $(WEIGHTS)/$* --seed 1 --set hold=0 --set floor=0 $(SHORT_$*)
	cp $(WEIGHTS)/$*-short/$*.onnx $@

# Takes about an hour on two cores. PARTS="fast deep" runs only those.
bench: $(INSTALLED) build/peers/installed
	$(BIN)/python benchmarks/records.py $(PEERS)/python $(PARTS)
	$(BIN)/python benchmarks/chart.py

build/peers/installed: benchmarks/peers/requirements.txt constraints.txt
	$(PYTHON) -m venv build/peers
	$(PEERS)/python -m pip install --constraint constraints.txt --requirement $<
	touch $@

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[train,serve,cluster,dev]"
	touch $@
