.PHONY: generated
generated: build ## Rewrite the table of docs/support.md and Python's stubs from the catalogue
	{ sed '/^|/,$$d' docs/support.md && $(BUILD)/cli/ndops list --markdown; } > $(BUILD)/support.md
	mv $(BUILD)/support.md docs/support.md
	PYTHONPATH=$(BUILD)/python $(PYTHON) -P python/stubs.py python/ndops/_core.pyi
	$(PYTHON) -m ruff format --quiet python/ndops/_core.pyi
