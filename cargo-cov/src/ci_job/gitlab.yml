coverage:
  image: rust
  interruptible: true
  variables:
    GIT_DEPTH: 0
    FOLDER: @FOLDER@
    CARGO_HOME: $CI_PROJECT_DIR/target/cargo-home
    CARGO_TARGET_DIR: $CI_PROJECT_DIR/target
    OUT: $CI_PROJECT_DIR/target/report
  rules:
    - if: $CI_MERGE_REQUEST_TARGET_BRANCH_SHA
      variables: { BASE: $CI_MERGE_REQUEST_TARGET_BRANCH_SHA, BASELINE_POLICY: pull }
    - if: $CI_MERGE_REQUEST_IID
      variables: { BASE: $CI_MERGE_REQUEST_DIFF_BASE_SHA, BASELINE_POLICY: pull }
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables: { BASE: $CI_COMMIT_SHA, BASELINE_POLICY: push }
  cache:
    - key: covsnap-build
      paths: [target/cargo-home, target/cov]
    - key: covsnap-baseline-$BASE
      paths: [target/baseline]
      policy: $BASELINE_POLICY
      unprotect: true
  before_script:
    - mkdir -p "$OUT" && echo '## Coverage was not measured' > "$OUT/comment.md"
    - @INSTALL@
  script:
    - |
      baseline=$CARGO_TARGET_DIR/baseline/$BASE.cov
      if [ -z "$CI_MERGE_REQUEST_IID" ]; then
        set -- --save="$baseline"
      else
        [ -f "$baseline" ] || baseline=$BASE
        set -- --diff "$BASE" --baseline "$baseline" --fail-unmeasured
      fi
      cd "./$FOLDER"
      cargo cov @ARGS@ "$@" \
        --markdown="$OUT/comment.md" --cobertura="$OUT/coverage.xml" --reporter junit="$OUT/junit.xml"
  after_script:
    - cargo cov post-comment "$OUT/comment.md"
  coverage: '/^coverage: \d+\.\d+%/'
  artifacts:
    when: always
    expose_as: Coverage
    paths: [target/report/comment.md]
    reports:
      junit: target/report/junit.xml
      coverage_report:
        coverage_format: cobertura
        path: target/report/coverage.xml
