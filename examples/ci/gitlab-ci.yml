# Add to .gitlab-ci.yml, and turn on "Pipelines must succeed".
.mcpgate:
  image: golang:1.26
  variables:
    MCPGATE_SOURCE: https://gitlab.com/OWNER/mcpgate # your clone
    MCPGATE_COMMIT: COMMIT # one that you have reviewed
    GIT_DEPTH: "0" # the base must be in the clone
    GOTOOLCHAIN: auto
  before_script:
    - git clone --quiet "$MCPGATE_SOURCE" /tmp/mcpgate
    - git -C /tmp/mcpgate checkout --quiet "$MCPGATE_COMMIT"
    - go install -C /tmp/mcpgate ./cmd/mcpgate
  script:
    # A merged results pipeline checks out the merge, whose base is the target's tip.
    - base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}"
    - set -- ${base:+--base "$base"} --approved="${APPROVED:-false}"
    - mcpgate "$COMMAND" "$@" --format gitlab > code-quality.json || true
    - mcpgate "$COMMAND" "$@" --format html > "mcpgate-$COMMAND.html" || true
    - mcpgate "$COMMAND" "$@"
  parallel:
    matrix:
      - COMMAND: [verify, audit]
  artifacts:
    when: always
    paths: [mcpgate-*.html]
    reports:
      codequality: code-quality.json

mcpgate:
  extends: .mcpgate
  rules:
    - if: $CI_MERGE_REQUEST_LABELS =~ /(^|,)mcpgate-approved(,|$)/
      when: never
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

# To accept what a merge request loosens, label it and start a new pipeline. A label outlasts a push,
# so it only brings in this job, which a reviewer starts for each head. Protect the environment to say who may.
mcpgate-approved:
  extends: .mcpgate
  variables:
    APPROVED: "true"
  environment: mcpgate-approval
  rules:
    - if: $CI_MERGE_REQUEST_LABELS =~ /(^|,)mcpgate-approved(,|$)/
      when: manual
      allow_failure: false
