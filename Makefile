PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-fast lint translations constraints

demo: .venv/.installed
	@$(BIN)/monitor demo

# Tests start hundreds of processes, which would each compile the package if they may not cache it.
test: .venv/.installed-dev
	$(BIN)/python -m compileall -q monitor migrations tests
	$(BIN)/pytest --numprocesses auto --dist worksteal $(ARGS)

# The settings, the reading and judging of pages, and one check from fetch to delivery.
FAST := $(addprefix tests/,config content text fetch/test_requests.py notify/test_webhook.py \
	summary/test_brief.py pipeline/test_check.py pipeline/test_deliver.py test_docs.py)

test-fast: .venv/.installed-dev
	$(BIN)/python -m compileall -q monitor migrations tests
	$(BIN)/pytest --quiet --numprocesses auto --dist worksteal -k 'not postgresql' $(FAST) $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict monitor
	$(BIN)/lint-imports

# Brings each language's catalogue into line with the phrases in the source.
translations: .venv/.installed-dev
	$(BIN)/pybabel -q extract --mapping-file pyproject.toml --add-comments Translators: \
		--add-location file --project "Subscription Monitor" --output-file .venv/phrases.pot monitor
	for code in $$($(BIN)/python -c 'from monitor.text.translation import LANGUAGES; print(*LANGUAGES.keys() - {"en"})'); do \
		$(BIN)/pybabel -q update --input-file .venv/phrases.pot --locale $$code --init-missing \
			--output-file monitor/text/translations/$$code.po --width 100 \
			--no-fuzzy-matching --ignore-obsolete --ignore-pot-creation-date || exit; \
	done

# Pins the versions that are installed now. On Intel Macs, pyproject.toml chooses cryptography's.
constraints: .venv/.installed-dev
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip \
		--exclude setuptools \
		| sed "s/^cryptography==.*/&; sys_platform != 'darwin' or platform_machine != 'x86_64'/" \
		> constraints.txt

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ .venv/.installed
