# Fuzzes one harness for a minute in every pipeline, the changed lines first.
# Include it from .gitlab-ci.yml, set the variable AFL_SP_GIT_URL to where afl-sp
# can be cloned from, and edit the first line of the script.
fuzz:
  image: debian:bookworm
  timeout: 20 minutes
  variables:
    AFL_SP_DIR: /opt/afl-sp
  before_script:
    - apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
    - git clone --depth 1 "$AFL_SP_GIT_URL" "$AFL_SP_DIR"
    - make -C "$AFL_SP_DIR" deps all
    - export PATH="$AFL_SP_DIR:$PATH"
  script:
    - afl-sp-cc -O2 -g -fsanitize=fuzzer,address,undefined fuzz/harness.c -o harness
    # The first is set for a merged result, the second for any merge request, the third for a push.
    - BEFORE=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}}
    - BRANCH=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}
    - sh "$AFL_SP_DIR/experimental/ci/write-diff" "$BEFORE" "$BRANCH" > change.diff
    - afl-fuzz --ci --changed change.diff -V 60 -i fuzz/seeds -o fuzz-out -- ./harness
  cache:
    key: fuzz-$CI_COMMIT_REF_SLUG
    fallback_keys:
      - fuzz-$CI_DEFAULT_BRANCH
    # Without this, a branch never finds the cache of a protected default branch. With it, whoever
    # can push a branch can also write to that cache; docs/ci.md says what that allows.
    unprotect: true
    paths:
      - fuzz-out
    # After a failure too: that is how a crash fails the next job, until it is fixed.
    when: always
  artifacts:
    when: always
    # A link in the merge request to this folder, which holds summary.md.
    expose_as: Fuzzing summary
    paths:
      - fuzz-out/default/triage/
    reports:
      junit: fuzz-out/default/triage/junit.xml
