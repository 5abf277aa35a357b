# Fuzzes one harness for a minute in every pipeline.
# Include it from .gitlab-ci.yml, set the variable AFL_SP_GIT_URL to where afl-sp
# can be cloned from, and edit the first line of the script.
fuzz:
  image: debian:bookworm
  timeout: 20 minutes
  before_script:
    - apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
    - git clone --depth 1 "$AFL_SP_GIT_URL" /opt/afl-sp
    - make -C /opt/afl-sp deps all
    - export PATH="/opt/afl-sp:$PATH"
  script:
    - afl-sp-cc -O2 -g -fsanitize=fuzzer,address,undefined fuzz/harness.c -o harness
    - afl-fuzz --ci -V 60 -i fuzz/seeds -o fuzz-out -- ./harness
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
    paths:
      - fuzz-out/default/triage
    reports:
      junit: fuzz-out/default/triage/junit.xml
