.PHONY: test-installs

test-installs: $(VENV)/installed ## Use the sdist, the wheel, git+file:// and add_subdirectory
	$(PYTHON) -m pytest tests/python/installs.py tests/install/subproject.py
