import { tapReader } from '../reports/readers.js';
import { JAVASCRIPT, type JavascriptRunner, startedAs, WITH_BINS } from './runner.js';
import { TAP_WRITER } from './tap-writer.js';

/**
 * uvu has no reporters, and prints only a mark for each test. It does write each test's name to `__test__` of its suite's
 * state as the test starts, so this is loaded first, watches that property, and pairs each name with the last mark.
 */
const WATCHER = String.raw`${TAP_WRITER}
let running, mark, isWhole;
const started = (state, name) => {
  if (running) add(running, mark === '•' ? 'passed' : 'failed');
  running = name && [state.__suite__, name].filter(Boolean).join(' > ');
  mark = undefined;
  // A test may itself start uvu on a sample.
  delete process.env.RELAY_WATCH_UVU;
};
if (process.env.RELAY_WATCH_UVU) {
  Object.defineProperty(Object.prototype, '__test__', {
    set(name) {
      const set = (next) => started(this, (name = next));
      Object.defineProperty(this, '__test__', { enumerable: true, configurable: true, get: () => name, set });
    },
  });
  const write = process.stdout.write;
  process.stdout.write = function (text, ...rest) {
    const plain = String(text).replace(/\x1b\[\d+m/g, '');
    if (plain === '• ' || plain === '✘ ') mark = plain[0];
    if (/^\n {2}Duration: /.test(plain)) isWhole = true;
    return write.call(this, text, ...rest);
  };
  process.on('exit', () => isWhole && results.length > 0 && finish());
}`;

export const uvu: JavascriptRunner = {
  ...JAVASCRIPT,
  usual: 'uvu',
  starts: startedAs(/^uvu$/),
  dropped: { flags: /^(?:-b|--bail)$/ },
  package: 'uvu',
  test: (runner = 'uvu') => `${WITH_BINS}cat >/tmp/relay-watcher.cjs <<'END'
${WATCHER}
END
export RELAY_WATCH_UVU=1 NODE_OPTIONS="--require /tmp/relay-watcher.cjs $NODE_OPTIONS"
${runner.replace(/\bNODE_OPTIONS=/, '$&"$NODE_OPTIONS "')}`,
  report: 'tap',
  tests: ['**/{test,tests}.{js,cjs,mjs,ts}'],
  readers: [tapReader({})],
};
