import { once } from 'node:events';
import { afterAll } from 'vitest';
import { makeOwner, type Owner } from './owner.js';
import { scriptedAgent } from './scripted.js';

/** Runs if a page takes it for markup. */
export const MARKUP = `<img src=x onerror="document.title='ran'"><script>document.title='ran'</script>`;

const running = [];
afterAll(() => {
  for (const process of running.splice(0)) process.kill();
});

export async function startDashboard(owner: Owner, ...flags: string[]): Promise<URL> {
  const process = owner.try('ui', '--port', '0', ...flags);
  running.push(process);
  return new URL(String((await once(process.stdout, 'data'))[0]));
}

/** fix-add passed in two rounds, `asks` is blocked and `unsigned` is not approved. Each agent's text holds MARKUP. */
export async function makeBusyOwner(): Promise<Owner> {
  const worker = scriptedAgent(({ env, sh, fs, round, data }) => {
    console.log(data);
    if (env.RELAY_SPEC === 'asks') return { status: 'blocked', question: `Which? ${data}` };
    if (env.RELAY_SPEC === 'slow') sh('for n in $(seq 600); do echo "tick $n" >&2; sleep 0.2; done 2>/proc/$PPID/fd/1');
    fs.writeFileSync('src/add.js', `exports.add = (a, b) => a + b; // ${round} ${data}\n`);
    return { status: 'done', summary: data, dispositions: round > 1 ? [{ finding: 'F1', action: 'implemented' }] : [] };
  }, MARKUP);
  const reviewer = scriptedAgent(
    ({ verdict, round, data }) =>
      verdict({ checked: [data], ...(round > 1 ? { prior: { F1: true } } : { blockers: ['F1'] }) }),
    MARKUP,
  );
  const owner = await makeOwner({ worker, reviewer });
  await owner.approve({ goal: `add() adds. ${MARKUP}` });
  await owner.approve({ id: 'asks' });
  owner.drop({ id: 'unsigned' });
  await owner.runUntilIdle();
  return owner;
}

/** Each train on a page, as "STATE: MEMBERS". */
export async function shownTrains(owner: Owner, path: string): Promise<string[]> {
  const url = await startDashboard(owner);
  const page = await (await fetch(new URL(`${path}${url.search}`, url))).text();
  running.pop().kill();
  return page
    .split('<li>')
    .filter((row) => row.includes('class="aside">train of'))
    .map((row) => row.split('<small>')[0].replace('</span>', ': ').replace(/<.*?>/g, ''));
}
