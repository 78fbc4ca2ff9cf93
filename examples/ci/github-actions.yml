# Copy to .github/workflows/gatepost.yml. Set the repository variable GATEPOST_SOURCE to where you install
# Gatepost from, pinned to a commit: git+https://HOST/PATH/gatepost@COMMIT
name: Gatepost audit

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: pipx install "$GATEPOST_SOURCE"
        env:
          GATEPOST_SOURCE: ${{ vars.GATEPOST_SOURCE }}
      - run: gatepost audit --target "$GITHUB_REF_NAME"
