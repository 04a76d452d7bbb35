.PHONY: test-installs

test-installs: $(VENV)/installed ## Install the sdist, the wheel and git+file://, and use each
	$(PYTHON) -m pytest tests/python/installs.py
