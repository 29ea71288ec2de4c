import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { median, report, timed } from '../lib/figures.js';
import { RELAY } from '../lib/home.js';
import { defer } from '../lib/scratch.js';

/** Relay itself keeps less of a log, so this one is put in the place of a transcript. */
const LOG = 'A line of what an agent printed, fifty bytes long\n'.repeat(2_000_000);

export async function dashboardOn(home) {
  const { spec } = home.result;
  writeFileSync(join(home.dir, 'evidence', spec, '1/round-1/transcript.log'), LOG);
  const ui = spawn(process.execPath, [RELAY, 'ui', '--port', '0'], { env: home.env });
  defer(() => ui.kill());
  const { origin, searchParams } = new URL(String((await once(ui.stdout, 'data'))[0]));
  const load = async (path) => {
    const reply = await fetch(origin + path, { headers: { authorization: `Bearer ${searchParams.get('token')}` } });
    if (!reply.ok) throw new Error(`${path}: ${await reply.text()}`);
    await reply.text();
  };
  const pages = { overview: '/', search: '/specs?q=99', 'attempt with a 100 MB log': `/specs/${spec}/1` };
  for (const [name, path] of Object.entries(pages)) {
    const times = [];
    while (times.length < 11) times.push(await timed(() => load(path)));
    report(`dashboard, ms: ${name}`, { value: median(times), detail: `first ${Math.round(times[0])}` });
  }
}
