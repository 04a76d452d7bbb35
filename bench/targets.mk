# The race against NumPy, PyTorch, ONNX Runtime and JAX. RACE holds options for bench/race.py.
.PHONY: bench bench-docs bench-alternate

WITH_MODULE = PYTHONPATH=$(BUILD)/python $(PYTHON)

bench: build
	$(WITH_MODULE) bench/race.py $(RACE)

bench-docs: build
	$(WITH_MODULE) bench/race.py $(RACE) --json $(BUILD)/race.json
	$(WITH_MODULE) bench/race.py $(RACE) --random 500 --json $(BUILD)/random.json
	$(PYTHON) bench/report.py $(BUILD)/race.json $(BUILD)/random.json

bench-alternate: build
	$(WITH_MODULE) bench/alternate.py
