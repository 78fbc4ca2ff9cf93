# Copy into .gitlab-ci.yml. Set the CI/CD variable GATEPOST_SOURCE to where you install
# Gatepost from, pinned to a commit: git+https://HOST/PATH/gatepost@COMMIT
gatepost-check:
  image: python:3.12
  variables:
    GIT_DEPTH: "0"
    TARGET: $CI_MERGE_REQUEST_TARGET_BRANCH_NAME
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - pip install "$GATEPOST_SOURCE"
    - git fetch origin "+refs/heads/$TARGET:refs/remotes/origin/$TARGET"
    - gatepost check --unconfined --target "$TARGET" HEAD
