import { expect, test } from 'vitest';
import { declaredSkips } from '../../src/grading/declared-skips.js';

test.for([
  {
    path: 'a.test.ts',
    content: `const onMac = isMac ? test : test.skip;
describe('paths', () => {
  test('reads', { skip: isWindows }, () => {});
  test('reads more', () => { /* skip */ is('skip'); });
  it.skipIf(isWindows)('links', () => {});
  test.runIf(isMac).each([1])('opens %i times', () => {});
  onMac("doesn't fork", () => {});
  test('asks', (t) => { if (isWindows) t.skip('no terminal'); });
  test.todo('later');
});
describe.skip('drives', () => { test('lists', () => {}); });`,
    may: ['paths > reads', 'a > paths links', 'opens 1 times', "doesn't fork", 'paths > asks', 'later', 'drives lists'],
    mayNot: ['paths > reads more', 'paths', 'no terminal', 'paths > other'],
  },
  {
    path: 'test_a.py',
    content: `on_mac = pytest.mark.skipif(not MAC, reason="x")
def need_tty():
    pytest.skip("x")
@pytest.mark.skipif(WINDOWS, reason="x")
def test_links(): pass
def test_links_twice(): pass
@on_mac
class TestDrives:
    def test_lists(self): pass
class TestPaths:
    def test_asks(self):
        need_tty()
    def test_reads(self): pass
`,
    may: ['test_a > test_links[1]', 'test_a.TestDrives > test_lists', 'test_a.TestPaths > test_asks'],
    mayNot: ['test_a > test_links_twice', 'test_a.TestPaths > test_reads'],
  },
  {
    path: 'a_test.go',
    content: `package a
func TestLinks(t *testing.T) { if windows { t.Skip("x") } }
func TestPaths(t *testing.T) {
  t.Run("on a drive", func(t *testing.T) { t.SkipNow() })
  t.Run("plain", func(t *testing.T) {})
}
`,
    may: ['a > TestLinks', 'a > TestPaths/on_a_drive'],
    mayNot: ['a > TestPaths', 'a > TestPaths/plain'],
  },
  {
    path: 'a.rs',
    content: 'mod paths {\n#[test]\n#[cfg_attr(unix, ignore)]\nfn drives() {}\n#[test]\nfn reads() {}\n}\n',
    may: ['a > paths::drives'],
    mayNot: ['a > paths::reads'],
  },
])('finds the cases that $path skips', async ({ path, content, may, mayNot }) => {
  expect([...may, ...mayNot].filter(await declaredSkips([{ path, content }]))).toEqual(may);
});
