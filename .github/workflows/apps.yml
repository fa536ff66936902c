name: Apps

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - system: ubuntu-latest
            command: build/release/app/eliga
            python: build/release/environment/bin/python
          - system: windows-latest
            command: build/release/eliga-*/eliga.exe
            python: build/release/environment/Scripts/python.exe
          - system: macos-latest
            command: build/release/ELIGA.app/Contents/MacOS/eliga
            python: build/release/environment/bin/python
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Build
        run: python packaging/build.py
      - name: Search and report with the built app
        run: |
          ${{ matrix.command }} run example:wine --runs 2 --project "$RUNNER_TEMP/wine.eliga"
          ${{ matrix.command }} export "$RUNNER_TEMP/wine.eliga" --report "$RUNNER_TEMP/wine.html" \
            --report "$RUNNER_TEMP/wine.pdf" --features-csv "$RUNNER_TEMP/wine.csv" \
            --figures "$RUNNER_TEMP/figures"
      - name: Check that the exports hold text
        run: |
          ${{ matrix.python }} packaging/exported_text.py \
            "$RUNNER_TEMP/wine.csv" "$RUNNER_TEMP/wine.pdf" "$RUNNER_TEMP/figures"
      - name: Smoke test
        if: runner.os == 'Linux'
        run: sudo "$(command -v python)" packaging/smoke.py
      - uses: actions/upload-artifact@v7
        with:
          name: eliga-${{ runner.os }}
          path: dist/
          compression-level: 0
