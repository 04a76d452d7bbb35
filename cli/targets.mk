.PHONY: demo bench-command

# A build folder of its own, so that it needs no Python packages, test libraries or CUDA toolkit.
DEMO_BUILD := $(BUILD)-demo

demo: ## Build the command and run operators on an example file
	cmake -S . -B $(DEMO_BUILD) -DNDOPS_ACL=OFF -DNDOPS_CUDA=OFF
	cmake --build $(DEMO_BUILD) --target ndops_cli --parallel $(JOBS)
	python3 cli/demo.py $(DEMO_BUILD)/cli/ndops

bench-command: build ## Time ndops run against cp, or absmax on CHECKPOINTS against PyTorch
	$(PYTHON) bench/command.py --ndops $(BUILD)/cli/ndops $(CHECKPOINTS)
