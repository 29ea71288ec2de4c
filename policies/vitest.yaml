extends: javascript
# With CI set, vitest writes no snapshot and refuses `.only`.
test: |
  dir=$PWD bins=; while [ -n "$dir" ]; do bins=$bins$dir/node_modules/.bin: dir=${dir%/*}; done
  CI=true PATH=$bins$PATH vitest run --reporter=default --reporter=junit --outputFile.junit="$RELAY_REPORT"
