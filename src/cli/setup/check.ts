import { basename, resolve } from 'node:path';
import { stringify } from 'yaml';
import { locateHome, openHome } from '../../config/home.js';
import { loadConfig } from '../../config/load.js';
import { USUAL_TEAM_FILE, withTeamPolicy } from '../../config/team-policy.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { describeSpec, inspectSpec } from '../owner/inspect.js';
import { specPath } from '../owner/spec-path.js';
import { readInput } from '../threads/input.js';

export async function check(file: string, options: CommonOptions): Promise<void> {
  if (basename(file) === 'relay.yaml') return checkConfig(file, options);
  const dir = locateHome(options.home);
  const home = dir ? openHome(dir) : undefined;
  const config = home && (await loadConfig(home));
  if (config && [config.teamPolicy?.file, USUAL_TEAM_FILE].some((name) => name && basename(name) === basename(file))) {
    const teamPolicy = { file: config.teamPolicy?.file ?? USUAL_TEAM_FILE };
    return show(withTeamPolicy({ ...config, teamPolicy }, (await readInput(file)).bytes), options);
  }
  const inspected = await inspectSpec(await specPath(home, file), config && { home, config });
  const { spec, sha256, risk, raisedBy, defaulted } = inspected;
  if (options.json) return printJson({ spec, sha256, risk, raised_by: raisedBy ?? null, filled_in: defaulted });
  for (const line of describeSpec(inspected)) print(...line);
  if (!home) note('There is no Relay home here, so the policy was not applied.');
  if (!spec.tests?.length && !spec.checks?.length) {
    note("It has no tests or checks of its own, so the existing tests, the worker's own and the review will judge it.");
  }
}

async function checkConfig(file: string, options: CommonOptions): Promise<void> {
  const config = await loadConfig({ config: resolve(file) });
  // These two may be secrets.
  const sandbox = { ...config.sandbox, env: Object.keys(config.sandbox.env) };
  const notify = { ...config.notify, webhook: config.notify.webhook && new URL(config.notify.webhook).host };
  show({ ...config, sandbox, notify }, options);
}

function show(shown: object, options: CommonOptions): void {
  if (options.json) printJson(shown);
  else print(stringify(shown, { lineWidth: 0 }).trimEnd());
}
