# The unit and integration tests on the real systems. `.ci/run` has only Linux and Wine.
name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install the programs that the tests compare with
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends \
            libimage-exiftool-perl exiv2 imagemagick libjpeg-turbo-progs jpegoptim webp ffmpeg
      - name: Install the programs that the tests compare with
        if: runner.os == 'macOS'
        run: brew install exiftool exiv2 jpeg-turbo
      - name: Install the programs that the tests compare with
        if: runner.os == 'Windows'
        run: choco install --no-progress exiftool
      # Not editable: that needs the links in src/, which a checkout on Windows may lack.
      - run: python -m pip install ".[test,jxl]"
      - run: python -m pytest -n auto -m "not long and not oracle" tests/unit tests/integration
        env:
          CI: "" # the runners are not root, so they may skip more than .ci/run may
