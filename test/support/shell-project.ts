import { NO_PROOF } from './owner.js';

/** A project in `sh`, whose tests cost almost nothing to run. add() subtracts. */
export const SHELL_PROJECT = {
  '.gitignore': 'deps/\n',
  'dependencies.lock': '',
  'vendor/plus.sh': 'add() { echo $(($1 + $2)); }\n',
  'src/add.sh': 'add() { echo $(($1 - $2)); }\n',
  'src/greeting': 'Hello\n',
  'src/flakes': '0\n',
  'run-tests': `echo "Run $(cat /proc/sys/kernel/random/uuid)"
exec >"$RELAY_REPORT"
count=0 status=0
check() {
  count=$((count + 1)) name=$1
  shift
  if [ "$@" ]; then echo "ok $count - $name"; else echo "not ok $count - $name"; status=1; fi
}
. ./src/add.sh
for file in test/*.sh; do . "./$file"; done
echo "1..$count"
exit $status
`,
  'test/add.sh': shellTest('adds', '$(add 2 2) = 4'),
  'test/greeting.sh': shellTest('greets', '$(cat src/greeting) = $(cat test/greeting.snap)'),
  'test/greeting.snap': 'Hello\n',
  'test/wobble.sh': shellTest('wobbles', '$RELAY_RERUN -ge $(cat src/flakes)'),
};

export const SHELL_POLICY = {
  ...NO_PROOF,
  setup: 'mkdir deps && for name in $(cat dependencies.lock); do cp "vendor/$name.sh" deps/ || exit; done',
  setup_inputs: ['dependencies.lock'],
  test: 'sh run-tests "$RELAY_REPORT"',
  report: 'tap',
  tests: ['test/**'],
  locked: ['dependencies.lock', 'run-tests'],
};

/** `condition` is what goes between `[` and `]`. */
export function shellTest(name: string, condition: string): string {
  return `check ${name} ${condition}\n`;
}
