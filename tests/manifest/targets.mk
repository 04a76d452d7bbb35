.PHONY: support-table
support-table: build ## Rewrite the table of docs/support.md from the catalogue
	{ sed '/^|/,$$d' docs/support.md && $(BUILD)/cli/ndops list --markdown; } > $(BUILD)/support.md
	mv $(BUILD)/support.md docs/support.md
