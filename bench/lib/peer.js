// Runs @ai-hero/sandcastle in a process of its own that stays warm, as Relay's daemon does. Each message is one run().
import { run } from '@ai-hero/sandcastle';
import { bwrap } from '@ai-hero/sandcastle/sandboxes/bwrap';
import { docker } from '@ai-hero/sandcastle/sandboxes/docker';
import { timed } from './figures.js';
import { WORKER } from './project.js';

const [cwd, imageName] = process.argv.slice(2);
const sandbox = imageName ? docker({ imageName, network: 'none' }) : bwrap();

process.on('message', async (id) => {
  const agent = {
    name: 'scripted',
    env: { RELAY_SPEC: id },
    captureSessions: false,
    buildPrintCommand: ({ prompt }) => ({ command: WORKER, stdin: prompt }),
    parseStreamLine: () => [],
  };
  const branchStrategy = { type: 'branch', branch: `peer/${id}` };
  const ms = await timed(async () => {
    const { commits } = await run({ cwd, agent, sandbox, branchStrategy, prompt: 'Add a file.' });
    if (commits.length !== 1) throw new Error(`The peer made ${commits.length} commits.`);
  });
  process.send(ms);
});
process.send('ready');
