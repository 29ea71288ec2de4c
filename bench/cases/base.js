import { execFileSync } from 'node:child_process';
import { appendFileSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { paired, report, settle } from '../lib/figures.js';
import { Home } from '../lib/home.js';
import { git, makeProject } from '../lib/project.js';

export async function movedBase(size) {
  const repo = makeProject(size.files(50_000));
  const policy = { setup: 'mkdir deps && cp deps.lock deps/ && echo installed', setup_inputs: ['deps.lock'] };
  const home = await new Home(repo, { policy }).start();
  let setups = 0;
  const afterChanging = async (file) => {
    appendFileSync(join(repo, file), 'More.\n');
    git(repo, ['commit', '-qm', 'Move', file]);
    const ms = await home.attempts();
    if ('setup.log' in home.result.files) setups += 1;
    return ms;
  };
  await home.attempts();
  const times = await paired(
    Math.min(size.runs, 7),
    () => afterChanging('src/0/1/50.txt'),
    () => home.attempts(),
  );
  report('after one commit / warm', times, { atMost: 2 });
  report('runs of setup for those commits', { value: setups }, { atMost: 0 });
  await afterChanging('deps.lock');
  report('and once its input has changed', { value: setups }, { atLeast: 1 });
}

export async function withDependencies({ runs, dependencyMb }) {
  // Files of 32 KB, a thousand to a package.
  const setup = `for package in $(seq ${Math.ceil(dependencyMb / 32)}); do mkdir -p deps/$package
head -c ${Math.min(dependencyMb, 32)}M /dev/urandom | split -b 32K -a 3 - deps/$package/; done`;
  const heavy = await new Home(makeProject(100), {
    policy: { setup, setup_inputs: ['deps.lock'], test: 'test -s deps/1/aaa && sh test/run.sh' },
  }).start();
  const plain = await new Home(makeProject(100)).start();
  for (const home of [heavy, plain]) await home.attempts();
  report(
    'with / without',
    await paired(
      runs,
      () => heavy.attempts(),
      () => plain.attempts(),
    ),
    { atMost: 1.2 },
  );

  // Sampled as it runs, since a sandbox's files are gone soon after.
  const usedMb = () => {
    const { blocks, bfree, bsize } = statfsSync(heavy.dir);
    return ((blocks - bfree) * bsize) / 1e6;
  };
  await settle();
  const before = usedMb();
  let peak = before;
  const sampler = setInterval(() => (peak = Math.max(peak, usedMb())), 2);
  await heavy.attempts().finally(() => clearInterval(sampler));
  await settle();
  const installed = execFileSync('du', ['-sh', heavy.dir], { encoding: 'utf8', stdio: 'pipe' }).split('\t')[0];
  const detail = `${(usedMb() - before).toFixed(2)} MB stay; the home holds ${installed}`;
  report('MB of disk at the peak of an attempt', { value: peak - before, detail }, { atMost: 20 });
}
