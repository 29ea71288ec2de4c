import { homedir } from 'node:os';
import { join } from 'node:path';
import { readText, type Settings } from './settings.js';

/** pip, uv and go find their logins here. Only a registry's is taken, never that of another host, such as a forge. */
export function readNetrc(settings: Settings): void {
  const text = readText(process.env.NETRC || join(homedir(), '.netrc')).replace(/^\s*#.*/gm, '');
  for (const entry of text.split(/(?:^|\s)(?=machine\s|default\s)/)) {
    const field = (name: string): string | undefined =>
      new RegExp(`(?:^|\\s)${name}\\s+(?:"([^"]*)"|(\\S+))`).exec(entry)?.slice(1).join('');
    const [machine, login = '', password] = [field('machine'), field('login'), field('password')];
    for (const registry of settings.registries.filter(({ hostname }) => hostname === machine)) {
      if (password) settings.addLogin(new URL('/', registry), login, password);
    }
  }
}
