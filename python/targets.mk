.PHONY: test-installs

test-installs: $(PYTHON)
	$(PYTHON) -m pytest tests/python/installs.py
