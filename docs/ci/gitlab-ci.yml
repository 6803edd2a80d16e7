# Add to .gitlab-ci.yml. The runner uses the shell executor, and has perfvet installed, and sudo.
perfvet:
  tags: [bare-metal]
  timeout: 30m
  variables:
    GIT_STRATEGY: none
  script:
    - rm -f result.json junit.xml report.html
    - sudo perfvet run --level full --require pmu,privilege --json result.json --junit junit.xml
  after_script:
    - perfvet-report fleet result.json --html report.html
  artifacts:
    when: always
    paths: [result.json, report.html]
    reports:
      junit: junit.xml
