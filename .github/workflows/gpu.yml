# The test suite, check and bench on self-hosted machines. See docs/guide/runners.md.
name: Intel GPUs

# No pull request starts this, since a fork's code would then run on those machines.
on:
  push:
    branches: [main]
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Make this the last good run, even if tests or devices were lost
        type: boolean

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        card: ${{ fromJSON(vars.XESYNC_CARDS || '["arc", "pvc"]') }}
    runs-on: [self-hosted, linux, "${{ matrix.card }}"]
    timeout-minutes: 210
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Check, time and test
        # Shorter than the job's, so that the reports are still uploaded.
        timeout-minutes: 180
        env:
          ACCEPT: ${{ inputs.accept }}
        run: |
          options=(--device level_zero:gpu)
          [[ $GITHUB_REF == refs/heads/main ]] || options+=(--keep-last-good)
          [[ $ACCEPT != true ]] || options+=(--accept)
          ci/with-env ci/runner "${options[@]}" --results "$RUNNER_TEMP/results"
        shell: bash
      - name: Test SYCL on Level Zero
        if: ${{ !cancelled() && vars.XESYNC_SYCL == 'true' }}
        timeout-minutes: 20
        run: ONEAPI_DEVICE_SELECTOR=level_zero:gpu ci/sycl
      - name: Show what changed
        if: always()
        run: |
          if [[ -e $RUNNER_TEMP/results/compare.txt ]]; then
            sed 's/^/    /' "$RUNNER_TEMP/results/compare.txt" >>"$GITHUB_STEP_SUMMARY"
          fi
        shell: bash
      - name: Make JUnit as red as the job
        if: failure() || cancelled()
        run: ci/junit-failure "$RUNNER_TEMP/results/results.xml" workflow "A step failed or was cancelled."
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: results-${{ matrix.card }}
          path: ${{ runner.temp }}/results
          if-no-files-found: error
          overwrite: true

  windows:
    if: ${{ vars.XESYNC_WINDOWS_CARDS != '' }}
    strategy:
      fail-fast: false
      matrix:
        card: ${{ fromJSON(vars.XESYNC_WINDOWS_CARDS || '["arc"]') }}
    runs-on: [self-hosted, windows, "${{ matrix.card }}"]
    timeout-minutes: 120
    defaults:
      run:
        shell: powershell
    env:
      XESYNC_DEVICE: level_zero:gpu
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: mkdir results; cargo build --release --locked
      # Each step runs even if an earlier one has failed.
      - run: target/release/xesync check --all-devices --output results/check.json
      - if: ${{ !cancelled() }}
        run: target/release/xesync litmus run --all-devices --output results/litmus.json
      - if: ${{ !cancelled() }}
        run: target/release/xesync bench --output results/bench.json
      - name: Write the reports
        if: always()
        run: |
          $parts = 'results/check.json', 'results/litmus.json', 'results/bench.json' | Where-Object { Test-Path $_ }
          foreach ($ending in 'xml', 'html') {
            target/release/xesync report $parts --output "results/results.$ending"
          }
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: results-windows-${{ matrix.card }}
          path: results
          if-no-files-found: error
          overwrite: true
