name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  everything:
    name: Lint, types and tests, with browsers and LibreOffice
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install PyTorch without CUDA
        run: |
          python -m venv .venv
          .venv/bin/pip install --constraint constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch
      - run: .ci/run
      - run: make demo

  systems:
    name: Tests on ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - name: Install PyTorch without CUDA
        if: runner.os == 'Linux'
        run: pip install --constraint constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch
      - run: pip install --constraint constraints.txt --editable ".[train,serve,cluster,dev]"
      - run: pytest

  image:
    name: The Docker image turns healthy and reads a number
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      INKDIGIT_TOKEN: only-for-this-test
    steps:
      - uses: actions/checkout@v5
      - run: docker build --tag inkdigit .
      - run: docker run --detach --name inkdigit --publish 127.0.0.1:8000:8000 --env INKDIGIT_TOKEN inkdigit
      - name: Wait for the health check
        timeout-minutes: 2
        run: until [ "$(docker inspect --format '{{.State.Health.Status}}' inkdigit)" = healthy ]; do sleep 2; done
      - name: Read a picture
        run: >-
          curl --fail-with-body --header "Authorization: Bearer $INKDIGIT_TOKEN"
          --data-binary @examples/amount.jpg http://127.0.0.1:8000/v1/read
