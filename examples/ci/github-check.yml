# Copy to .github/workflows/gatepost-check.yml, and make the job a required check. Set the repository
# variable GATEPOST_SOURCE to where you install Gatepost from: git+https://HOST/PATH/gatepost@COMMIT
name: Gatepost check

on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      # This is the merge that would land. No token is left where a check could read it.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: pipx install "$GATEPOST_SOURCE"
        env:
          GATEPOST_SOURCE: ${{ vars.GATEPOST_SOURCE }}
      - run: gatepost check --unconfined --target "${TARGET#refs/heads/}" HEAD
        env:
          TARGET: ${{ github.base_ref || github.event.merge_group.base_ref }}
