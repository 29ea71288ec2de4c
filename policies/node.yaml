# Node's own test runner.
extends: javascript
test: >-
  node --test --test-reporter=spec --test-reporter-destination=stdout
  --test-reporter=junit --test-reporter-destination="$RELAY_REPORT"
tests:
  - "**/{*-test,*_test,test-*,test}.{js,cjs,mjs,ts,cts,mts}"
