# The race against other libraries. RACE holds options for bench/race.py.
.PHONY: bench bench-docs bench-alternate bench-busy

WITH_MODULE = PYTHONPATH=$(BUILD)/python $(PYTHON)

bench: build ## Race NumPy, PyTorch, ONNX Runtime, JAX and numexpr; RACE="--help" lists the options
	$(WITH_MODULE) bench/race.py $(RACE)

bench-docs: build ## Run every suite of the race, and update docs/performance.md
	$(WITH_MODULE) bench/race.py $(RACE) --json $(BUILD)/race.json
	$(WITH_MODULE) bench/race.py $(RACE) --random 500 --json $(BUILD)/random.json
	$(WITH_MODULE) bench/race.py $(RACE) --neighbours 155 --json $(BUILD)/neighbours.json
	$(WITH_MODULE) bench/race.py $(RACE) --chains 24 --json $(BUILD)/chains.json
	$(PYTHON) bench/report.py $(patsubst %,$(BUILD)/%.json,race random neighbours chains)

bench-alternate: build ## Time ndops and PyTorch in turns in one process
	$(WITH_MODULE) bench/alternate.py

bench-busy: build ## Time ndops and NumPy while other processes keep every core busy
	$(WITH_MODULE) bench/busy.py
