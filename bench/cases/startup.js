import { execFileSync } from 'node:child_process';
import { paired, report, timed } from '../lib/figures.js';
import { Home } from '../lib/home.js';
import { makeProject } from '../lib/project.js';

export async function startup({ runs }) {
  const home = await new Home(makeProject(100)).start();
  await home.attempts(3);
  const bare = () => timed(() => execFileSync(process.execPath, ['-e', '0'], { env: home.env }));
  const compare = async (label, ...args) =>
    report(
      `${label} / node -e 0`,
      await paired(
        runs * 2,
        () => timed(() => home.relay(...args)),
        bare,
        () => {},
      ),
      { atMost: 3 },
    );
  await compare('status', 'status');
  await home.stop();
  await compare('status, no daemon', 'status');
  await compare('--help', '--help');
}
