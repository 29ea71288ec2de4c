import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { report } from '../lib/figures.js';
import { Home } from '../lib/home.js';
import { makeProject } from '../lib/project.js';
import { defer, scratchDir } from '../lib/scratch.js';

/** How long the model takes from its first event to its last. */
const PAUSE_MS = 30;

/** In the place of a vendor's CLI: 200 calls of 100 KB, and the median times to their first and their last byte. */
const CLIENT = `#!/usr/bin/env node
const { once } = require('node:events');
const body = JSON.stringify({ model: 'm', stream: true, messages: Array(100).fill({ content: 'x'.repeat(1000) }) });
(async () => {
  const [first, last] = [[], []];
  while (first.length < 200) {
    const start = performance.now();
    const call = require('node:http').request(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST' });
    const [reply] = await once(call.end(body), 'response');
    reply.once('data', () => first.push(performance.now() - start));
    await once(reply, 'end');
    last.push(performance.now() - start);
  }
  const median = (times) => times.sort((a, b) => a - b)[100];
  require('node:fs').writeFileSync('src/called', '');
  console.log(JSON.stringify({ type: 'result', first: median(first), last: median(last) }));
})();
`;

export async function gateway() {
  const server = createServer((request, response) =>
    request.resume().on('end', () => {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write('data: {"type":"message_start","message":{"usage":{"input_tokens":1}}}\n\n');
      setTimeout(() => response.end('data: {"type":"message_stop"}\n\n'), PAUSE_MS);
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close().closeAllConnections());
  const [bin, base_url] = [join(scratchDir(), 'client'), `http://127.0.0.1:${server.address().port}`];
  writeFileSync(bin, CLIENT, { mode: 0o755 });

  const env = { PATH: process.env.PATH, ANTHROPIC_BASE_URL: base_url };
  const direct = JSON.parse((await promisify(execFile)(bin, { env, cwd: makeProject(100) })).stdout);
  const home = new Home(makeProject(100), { worker: { agent: 'claude', bin, base_url } });
  home.env.ANTHROPIC_API_KEY = 'made-up-key';
  await (await home.start()).attempts();
  const inside = JSON.parse(readFileSync(join(home.dir, 'evidence', home.result.spec, '1/round-1/transcript.log')));

  const detail = `${inside.first.toFixed(2)} ms from a sandbox, against ${direct.first.toFixed(2)} ms directly`;
  report('ms added to the first byte', { value: inside.first - direct.first, detail }, { atMost: 5 });
  report(
    `ms to the last, sent ${PAUSE_MS} ms later`,
    { value: inside.last - inside.first },
    { atLeast: PAUSE_MS * 0.9 },
  );
}
