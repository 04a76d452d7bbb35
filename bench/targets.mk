# The race against NumPy, PyTorch, ONNX Runtime and JAX. RACE holds options for bench/race.py.
.PHONY: bench bench-docs bench-alternate bench-busy

WITH_MODULE = PYTHONPATH=$(BUILD)/python $(PYTHON)

bench: build ## Race NumPy, PyTorch, ONNX Runtime and JAX; RACE="--help" lists the options
	$(WITH_MODULE) bench/race.py $(RACE)

bench-docs: build ## Run the race and 500 random cases, and update docs/performance.md
	$(WITH_MODULE) bench/race.py $(RACE) --json $(BUILD)/race.json
	$(WITH_MODULE) bench/race.py $(RACE) --random 500 --json $(BUILD)/random.json
	$(PYTHON) bench/report.py $(BUILD)/race.json $(BUILD)/random.json

bench-alternate: build ## Time ndops and PyTorch in turns in one process
	$(WITH_MODULE) bench/alternate.py

bench-busy: build ## Time ndops and NumPy while other processes keep every core busy
	$(WITH_MODULE) bench/busy.py
