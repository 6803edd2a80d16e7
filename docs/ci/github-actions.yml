# Copy to .github/workflows/perfvet.yml. The runner has perfvet installed, and sudo.
name: perfvet
on:
  push:
  workflow_dispatch:

jobs:
  counters:
    runs-on: [self-hosted, linux, bare-metal]
    timeout-minutes: 30
    steps:
      - name: Check the counters
        run: |
          rm -f result.json junit.xml report.html
          sudo perfvet run --level full --require pmu,privilege --json result.json --junit junit.xml
      - name: Summarise
        if: ${{ !cancelled() }}
        run: perfvet-report fleet result.json --html report.html --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: perfvet
          path: |
            result.json
            junit.xml
            report.html
