import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Home } from '../config/home.js';
import { loadConfig } from '../config/load.js';
import { writeDurably } from '../host/files.js';
import type { NotifyConfig } from '../model/config.js';

const pathIn = (home: Home): string => join(home.run, 'notify.json');

export function rememberNotify(home: Home, notify: NotifyConfig): Promise<void> {
  return writeDurably(pathIn(home), JSON.stringify(notify), 0o600);
}

/** A broken relay.yaml may be the very thing to tell of, so the daemon's last settings stand in. */
export function notifySettings(home: Home): Promise<NotifyConfig> {
  return loadConfig(home).then(
    ({ notify }) => notify,
    async () => JSON.parse(await readFile(pathIn(home), 'utf8').catch(() => '{}')),
  );
}
