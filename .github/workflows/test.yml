name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: The README's test command
        if: runner.os != 'Windows'
        run: python3 -m venv .venv && .venv/bin/pip install -q uv && .venv/bin/uv run pytest -n 2
      - name: The README's test command for Windows
        if: runner.os == 'Windows'
        shell: cmd
        run: python -m venv .venv && .venv\Scripts\pip install -q uv && .venv\Scripts\uv run pytest -n 2
