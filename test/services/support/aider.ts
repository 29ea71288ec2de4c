import { exported } from './environment.js';

/** Needs scripts/services/aider.sh. The part of relay.yaml that makes aider the worker, as docs/agents.md gives it. */
export function aiderWorker(url: string, options: object) {
  const dir = exported('RELAY_TEST_AIDER', 'aider');
  const run = `${dir}/bin/aider --model "openai/$RELAY_MODEL" --message "$(cat)" --yes-always --no-git --no-detect-urls --no-check-update --analytics-disable --no-show-model-warnings --chat-history-file /dev/null --input-history-file /dev/null`;
  return {
    sandbox: { mounts: [dir] },
    worker: { agent: 'command', run, args: ['src/add.js'], api: 'openai', base_url: `${url}/v1`, ...options },
  };
}
