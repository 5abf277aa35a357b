# Fuzzes one harness for a minute on every push and pull request, the changed lines first.
# Copy it to .github/workflows/fuzz.yml, write below where afl-sp can be cloned from,
# and edit the step "Build the harness".
name: Fuzz

on:
  push:
  pull_request:

# Not a repository variable, which is empty in a pull request from a fork.
env:
  AFL_SP_GIT_URL: ""

permissions:
  actions: read # For code scanning in a private repository.
  contents: read
  security-events: write

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4

      - name: Build afl-sp
        run: |
          git clone --depth 1 "${AFL_SP_GIT_URL:?set it at the top of this file}" "$RUNNER_TEMP/afl-sp"
          make -C "$RUNNER_TEMP/afl-sp" deps all
          echo "$RUNNER_TEMP/afl-sp" >> "$GITHUB_PATH"

      # A pull request's event has a `before` too, but all of its commits count.
      - name: Find what has changed
        env:
          BEFORE: ${{ github.event_name == 'push' && github.event.before || '' }}
          BRANCH: ${{ github.base_ref || github.event.repository.default_branch }}
        run: sh "$RUNNER_TEMP/afl-sp/experimental/ci/write-diff" "$BEFORE" "$BRANCH" > change.diff

      - name: Build the harness
        run: afl-sp-cc -O2 -g -fsanitize=fuzzer,address,undefined fuzz/harness.c -o harness

      # A cache entry cannot be changed, so each job saves its own and takes the latest.
      - name: Take up the last job's corpus and state
        uses: actions/cache/restore@v4
        with:
          path: fuzz-out
          key: fuzz-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fuzz-

      - name: Fuzz
        id: fuzz
        run: afl-fuzz --ci --changed change.diff -V 60 -i fuzz/seeds -o fuzz-out -- ./harness

      - name: Show the summary
        if: ${{ !cancelled() && steps.fuzz.outcome != 'skipped' }}
        run: cat fuzz-out/default/triage/summary.md >> "$GITHUB_STEP_SUMMARY"

      # After a failure too: that is how a crash fails the next job, until it is fixed.
      - name: Keep them for the next job
        if: ${{ !cancelled() && steps.fuzz.outcome != 'skipped' }}
        uses: actions/cache/save@v4
        with:
          path: fuzz-out
          key: fuzz-${{ github.run_id }}-${{ github.run_attempt }}

      # Not crashes/, whose file names hold colons, which artifacts may not.
      - name: Publish the reports and inputs
        if: ${{ failure() && steps.fuzz.outcome == 'failure' }}
        uses: actions/upload-artifact@v4
        with:
          name: triage
          path: fuzz-out/default/triage

      # A private repository needs code scanning turned on for this.
      - name: Show crashes in code scanning
        if: ${{ !cancelled() && steps.fuzz.outcome != 'skipped' }}
        continue-on-error: true
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: fuzz-out/default/triage/crashes.sarif
