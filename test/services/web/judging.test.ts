import { beforeAll, expect, test } from 'vitest';
import { startDashboard } from '../../support/dashboard.js';
import { commandAgent, makeOwner, NODE_POLICY, type Owner } from '../../support/owner.js';
import { makeRepo } from '../../support/repo.js';
import { scriptedAgent } from '../../support/scripted.js';
import { openPage } from './browser.js';

const numbered = (word: string, count: number) =>
  Array.from({ length: count }, (_, n) => `exports.${word}${n + 1} = ${n + 1};\n`).join('');
const testOf = (name: string, call: string) =>
  `const assert = require('node:assert');\nconst { test } = require('node:test');\ntest('${name}', () => {\n  assert.equal(require('../src/add.js').${call});\n});\n`;

const PROJECT = {
  'src/add.js': 'exports.add = (a, b) => a - b;\n',
  'src/index.js': numbered('top', 30),
  'src/a/src/index.js': numbered('nested', 3),
  'src/gone.js': numbered('gone', 3),
  'src/old.js': numbered('moved', 9),
  'src/untouched.js': numbered('untouched', 3),
  'test/zero.test.js': testOf('keeps zero', 'add(0, 0), 0'),
};

const WORKER = `case $RELAY_SPEC.$RELAY_ATTEMPT in
proven.*)
  printf 'exports.add = (a, b) => a + b;\\n' >src/add.js
  echo 'exports.unused = "never called";' >>src/untouched.js
  cat >test/sum.test.js <<'END'
${testOf('sums', 'add(2, 2), 4')}END
;;
fails.1) echo 'exports.add = () => 7;' >src/add.js;;
fails.*) echo 'exports.add = (a, b) => a * b;' >src/add.js;;
many.*)
  sed -i '2s/2;/20;/' src/index.js src/a/src/index.js
  rm src/gone.js
  mv src/old.js src/new.js
  sed -i '2s/2;/20;/' src/new.js
  mkdir 'src/a b' && printf 'PNG\\0\\1' >'src/a b/logo.png'
  head -c 300000 /dev/zero | tr '\\0' x >src/bundle.min.js
  echo 'exports.last = 1;' >'src/z "last".js';;
esac`;

const PLACES = {
  top: ['src/index.js', 2],
  far: ['./src/index.js', 25],
  nested: ['/relay/repo/src/a/src/index.js', 2],
  deleted: ['src/gone.js', 2],
  renamed: ['src/new.js', 2],
  binary: ['src/a b/logo.png', 1],
  minified: ['src/bundle.min.js', 1],
  after: ['src/z "last".js', 1],
  unchanged: ['src/untouched.js', 1],
};

let owner: Owner;
let url: URL;

beforeAll(async () => {
  const reviewer = scriptedAgent(({ env, verdict, data }) => {
    const findings = Object.entries(data).map(([id, [file, line]]) => ({
      id,
      file,
      line,
      severity: 'nit',
      claim: `about ${id}`,
    }));
    return verdict(env.RELAY_SPEC === 'many' ? { findings } : {});
  }, PLACES);
  const policy = { ...NODE_POLICY, proof: 'required', control: 'required', mutation_time: '5m' };
  const settings = { worker: commandAgent(WORKER), reviewer, limits: { attempts: 2, review_rounds: 1 } };
  owner = await makeOwner({ ...settings, policy }, makeRepo(PROJECT));
  await owner.approve({ id: 'proven' });
  await owner.runUntilIdle();
  owner.configure(settings);
  await owner.approve({ id: 'many' });
  await owner.approve({ id: 'fails', checks: [{ run: `node -p "require('./src/add.js').add(1, 2)"`, stdout: '3\n' }] });
  await owner.runUntilIdle();
  url = await startDashboard(owner);
});

test('a page opens with the proof and the control, and marks untested code on a coloured diff', async () => {
  const page = await openPage(url, '/specs/proven');
  expect(await page.locator('h2').first().innerText()).toBe('Proof');
  expect(await page.locator('#proof').innerText()).toMatch(/proven.*sums.*the worker's own.*held.*spoiled.*untested/s);
  expect(await page.locator('tr.untested').allInnerTexts()).toEqual([expect.stringContaining('never called')]);
  expect(await page.locator('tr.untested + tr').innerText()).toContain('still pass with this line undone');
  const colourOf = (selector) =>
    page
      .locator(selector)
      .first()
      .evaluate((element) => getComputedStyle(element).color);
  expect(await colourOf('tr.untested .hljs-string')).not.toBe(await colourOf('tr.untested'));
  expect(await page.getByRole('list', { name: 'Changed files' }).getByRole('link').allInnerTexts()).toEqual([
    'src/add.js',
    'src/untouched.js',
    'test/sum.test.js',
  ]);
});

test('each finding stands at its own file and line, and only a huge file is folded', async () => {
  const page = await openPage(url, '/specs/many');
  const placed = await page
    .locator('.finding')
    .evaluateAll((cards) =>
      cards.map((card) => [
        card.querySelector('b').textContent,
        [
          card.closest('.file').querySelector('code').textContent,
          card.closest('tr').previousElementSibling?.lastChild.textContent ?? null,
        ],
      ]),
    );
  expect(Object.fromEntries(placed)).toEqual({
    top: ['src/index.js', 'exports.top2 = 20;'],
    far: ['src/index.js', 'exports.top5 = 5;'],
    nested: ['src/a/src/index.js', 'exports.nested2 = 20;'],
    deleted: ['src/gone.js', 'exports.gone2 = 2;'],
    renamed: ['src/old.js → src/new.js', 'exports.moved2 = 20;'],
    binary: ['src/a b/logo.png', null],
    minified: ['src/bundle.min.js', null],
    after: ['src/z "last".js', 'exports.last = 1;'],
    unchanged: ['src/untouched.js', null],
  });
  const folded = page.locator('.file', { hasText: 'too large' });
  expect(await folded.locator('summary code').allInnerTexts()).toEqual(['src/bundle.min.js']);
  await folded.getByRole('link').click();
  expect(await page.locator('.log').innerText()).toContain('+xxxxxxxx');
});

test("a failure comes with the report's message and stack, and a check with both outputs, here and in the terminal", async () => {
  const page = await openPage(url, '/specs/fails/1');
  const failures = (await page.locator('.failed').allInnerTexts()).join();
  expect(failures).toMatch(/check 1.*Expected\s+3↵\s+Actual\s+7↵.*keeps zero.*7 == 0.*zero\.test\.js:4/s);
  for (const command of ['logs', 'show'])
    expect(await owner.relay(command, 'fails/1')).toMatch(
      /Expected: "3\\n"\s+Actual: +"7\\n".*keeps zero.*7 == 0.*zero\.test\.js:4/s,
    );
});

test('two attempts are compared, with the diff from one to the other', async () => {
  const page = await openPage(url, '/specs/fails');
  await page.getByRole('link', { name: 'Compare' }).click();
  expect(await page.locator('#attempts .card').allInnerTexts()).toEqual([
    expect.stringMatching(/^Attempt 1.*keeps zero/s),
    expect.stringMatching(/^Attempt 2.*did not print/s),
  ]);
  expect(await page.locator('tr:is(.add, .del) td:last-child').allInnerTexts()).toEqual([
    'exports.add = () => 7;',
    'exports.add = (a, b) => a * b;',
  ]);
});
