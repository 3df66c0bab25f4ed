# Spreads the litmus suite over a pool of like machines, on each of which xesync is installed.
name: Litmus tests

on: workflow_dispatch

permissions: {}

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: [self-hosted, linux, pvc]
    steps:
      - run: >-
          xesync litmus run --device level_zero:gpu --all-devices --shard ${{ matrix.shard }}/4
          --format json --output "$RUNNER_TEMP/${{ matrix.shard }}.json"
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/${{ matrix.shard }}.json
          overwrite: true
  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux, pvc]
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/parts
      - run: xesync report "$RUNNER_TEMP"/parts/*.json
