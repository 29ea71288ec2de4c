import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openStore } from '../../dist/store/store.js';
import { report } from '../lib/figures.js';
import { Home, PASSING_REVIEWER } from '../lib/home.js';
import { git, makeProject } from '../lib/project.js';

/** The daemon merges independent specs under a grant, while the owner commits to main after every fifth that passes. */
export async function landing({ small }) {
  const [count, most] = small ? [6, 12] : [30, 36];
  const home = new Home(makeProject(100), { reviewer: PASSING_REVIEWER });
  home.relay(
    'grant',
    'all',
    '--scope',
    'src/**',
    '--risk',
    'low',
    '--gates',
    'merge',
    '--key',
    join(home.scratch, 'key'),
  );
  for (const id of home.draft(count)) home.drop(id);
  const store = openStore(join(home.dir, 'relay.db'));
  await home.start();
  let moves = 0;
  for (let counts = {}; counts.merged !== count; counts = store.counts()) {
    if (counts.blocked || counts.failed) throw new Error(String(home.relay('status')));
    if ((counts.passed ?? 0) + (counts.merged ?? 0) >= 5 * (moves + 1) && 5 * (moves + 1) < count) {
      writeFileSync(join(home.repo, 'NOTES'), `${++moves}\n`);
      git(home.repo, ['add', 'NOTES']);
      git(home.repo, ['commit', '-qm', 'Add a note']);
    }
    await sleep(20);
  }
  await home.stop();

  const steps = store.entries({ type: 'step_finished' }).map(({ data }) => data.step);
  const examinations = readdirSync(join(home.dir, 'records'), { recursive: true })
    .filter((path) => /\/checks\/\d+\/record\.json$/.test(path))
    .map((path) => ({ path, ...JSON.parse(readFileSync(join(home.dir, 'records', path))).details }));
  const total = (step, which) => steps.filter((one) => one.startsWith(step)).length + examinations.filter(which).length;
  const gradings = total('grade-', ({ grade, runs }) => grade || runs.length > 0);
  const ofMain = examinations.filter(({ path }) => path.startsWith('upkeep/')).length;
  const detail = `${examinations.length - ofMain} of trains, and ${ofMain} to bring in main, which moved ${moves} times`;
  report(`gradings to land ${count}`, { value: gradings, detail }, { atMost: most });
  report(`reviews to land ${count}`, { value: total('review-', ({ review }) => review) }, { atMost: most });
  store.close();
}
