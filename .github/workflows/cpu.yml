# Everything that needs no GPU: on Intel's CPU OpenCL runtime, and on the test driver.
name: CPU runtime

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: cpu-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    # .ci/run installs packages by their names in Debian 12.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Prepare the container
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
      - name: Lint and test
        run: .ci/run
      - name: Write the reports
        if: ${{ !cancelled() }}
        run: ci/with-env ci/runner --device opencl:cpu --no-tests --bench scan/u32 --keep-last-good
      - name: Make JUnit as red as the job
        if: failure()
        run: ci/junit-failure target/runner/results.xml workflow "A step failed."
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: results-cpu
          path: target/runner
          overwrite: true
