import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '../../dist/store/store.js';
import { paired, report, timed } from '../lib/figures.js';
import { Home } from '../lib/home.js';
import { git, importedCommit, makeProject } from '../lib/project.js';
import { dashboardOn } from './dashboard.js';

export async function history({ runs, specs: [few, , many] }) {
  const homes = [await homeWith(many), await homeWith(few)];
  const compare = async (label, measure, between) => {
    const [large, small] = homes.map((home) => () => measure(home));
    report(`${label}, ${many} / ${few}`, await paired(runs, large, small, between), { atMost: 1.5 });
  };
  const command = (label, ...args) =>
    compare(
      label,
      (home) => timed(() => home.relay(...args)),
      () => {},
    );
  await command('status', 'status');
  await command('status --json', 'status', '--json');
  await command('daemon start to idle', 'daemon', '--until-idle');
  for (const home of homes) await (await home.start()).attempts();
  await compare('new attempt', (home) => home.attempts());
  await dashboardOn(homes[0]);
}

/**
 * Running them all would take longer than the rest of the benchmark. So one spec runs, and each of the others gets a
 * signed file in the inbox, a commit, a branch, and a copy of that one's journal entries and evidence.
 */
async function homeWith(count) {
  const home = await new Home(makeProject(100)).start();
  await home.attempts();
  await home.stop();
  const { spec: model, base, candidate } = home.result;
  const ids = home.draft(count - 1);
  const commits = ids.map((id) => importedCommit(`refs/heads/relay/${id}`, [[`src/0/0/${id}.txt`, id]], base)).join('');
  const mirror = join(home.dir, 'mirror.git');
  const loose = ['-c', `fastimport.unpackLimit=${count * 10}`, '-c', 'core.fsync=none'];
  for (const dir of [home.repo, mirror]) git(dir, [...loose, 'fast-import', '--quiet'], commits);
  const tips = git(home.repo, ['rev-parse', ...ids.map((id) => `refs/heads/relay/${id}`)]).split('\n');

  const store = openStore(join(home.dir, 'relay.db'));
  const events = store.entries({ subject: `spec:${model}` }).map(({ type, data }) => JSON.stringify({ type, ...data }));
  const modelHash = home.hashOf(model);
  store.transaction(() => {
    for (const [index, id] of ids.entries()) {
      home.drop(id);
      const own = (text) => text.replaceAll(model, id).replaceAll(candidate, tips[index]).replaceAll(modelHash, hash);
      const hash = home.hashOf(id);
      for (const event of events) store.apply(id, JSON.parse(own(event)));
      cpSync(join(home.dir, 'evidence', model), join(home.dir, 'evidence', id), { recursive: true });
    }
  });
  store.close();
  home.relay('daemon', '--until-idle');
  const passed = JSON.parse(home.relay('status', '--json')).specs.filter(
    (one) => one.state === 'passed' && one.attempts === 1,
  );
  if (passed.length !== count) throw new Error(`${passed.length} of ${count} specs count as finished.`);
  return home;
}
