# Copy into .gitlab-ci.yml. Set the CI/CD variable GATEPOST_SOURCE to where you install
# Gatepost from, pinned to a commit: git+https://HOST/PATH/gatepost@COMMIT
gatepost-audit:
  image: python:3.12
  variables:
    GIT_DEPTH: "0"
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - pip install "$GATEPOST_SOURCE"
    - gatepost audit --target "$CI_DEFAULT_BRANCH"
