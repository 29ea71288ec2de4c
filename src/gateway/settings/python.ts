import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse as parseToml, stringify as toToml } from 'smol-toml';
import { INSIDE } from '../../sandbox/sandbox.js';
import { configHome, readParsed, readText, type Settings } from './settings.js';

interface UvIndex {
  url: string;
  name?: string;
  default?: boolean;
  explicit?: boolean;
}

interface UvConfig {
  index: UvIndex[];
  'index-url': string;
  'extra-index-url': string[];
}

const UV_VARIABLES = ['UV_DEFAULT_INDEX', 'UV_INDEX', 'UV_INDEX_URL', 'UV_EXTRA_INDEX_URL'];

export function readPip(settings: Settings): void {
  const files = [
    '/etc/xdg/pip/pip.conf',
    '/etc/pip.conf',
    join(homedir(), '.pip/pip.conf'),
    configHome('pip/pip.conf'),
  ];
  const sections = [...files, process.env.PIP_CONFIG_FILE ?? ''].map((path) => parsePipConf(readText(path)));
  const conf: Record<string, string> = Object.assign(
    {},
    ...['global', 'install'].flatMap((name) => sections.map((file) => file.get(name))),
  );
  const variable = (key: string): string => `PIP_${key.toUpperCase().replaceAll('-', '_')}`;
  const setting = (key: string): string | undefined => process.env[variable(key)] || conf[key];

  for (const key of ['index-url', 'extra-index-url', 'trusted-host']) {
    const value = setting(key);
    if (value) settings.env[variable(key)] = withoutLogins(settings, value.trim().replace(/\s+/g, ' '));
  }
  const cert = setting('cert');
  if (cert) settings.caFiles.push(cert);
  settings.proxy ??= setting('proxy');
}

export function readUv(settings: Settings): void {
  const files = process.env.UV_CONFIG_FILE
    ? [process.env.UV_CONFIG_FILE]
    : [configHome('uv/uv.toml'), '/etc/uv/uv.toml'];
  const index = files.flatMap((path) => uvIndexes(readParsed<UvConfig>(path, parseToml)));
  for (const entry of index) {
    entry.url = settings.addRegistry(entry.url);
    const variable = `UV_INDEX_${entry.name?.toUpperCase().replace(/\W/g, '_')}`;
    const [user = '', password] = [process.env[`${variable}_USERNAME`], process.env[`${variable}_PASSWORD`]];
    if (password && URL.canParse(entry.url)) settings.addLogin(new URL('/', entry.url), user, password);
  }
  if (index.length > 0) {
    // uv's system-wide file, which the project's own settings outrank.
    settings.files['uv/uv.toml'] = toToml({ index });
    settings.env.XDG_CONFIG_DIRS = `${INSIDE.input}:/etc/xdg`;
  }
  for (const name of UV_VARIABLES) {
    const value = process.env[name];
    if (value) settings.env[name] = withoutLogins(settings, value);
  }
}

function uvIndexes(config: Partial<UvConfig>): UvIndex[] {
  return [
    ...(config.index ?? []),
    ...(config['extra-index-url'] ?? []).map((url) => ({ url })),
    ...(config['index-url'] ? [{ url: config['index-url'], default: true }] : []),
  ];
}

function withoutLogins(settings: Settings, addresses: string): string {
  return addresses.replace(/https?:\/\/\S+/g, (address) => settings.addRegistry(address));
}

/** Python's INI dialect: `:` also assigns, and an indented line continues a value. */
function parsePipConf(text: string): Map<string, Record<string, string>> {
  const sections = new Map<string, Record<string, string>>();
  let section: Record<string, string> = {};
  let key: string | undefined;
  let keyIndent = 0;
  for (const line of text.split(/\r?\n/).filter((candidate) => /^\s*[^\s#;]/.test(candidate))) {
    const indent = line.search(/\S/);
    const heading = /^\s*\[(.+)\]/.exec(line)?.[1];
    if (key !== undefined && indent > keyIndent) {
      section[key] += ` ${line.trim()}`;
    } else if (heading) {
      [section, key] = [{}, undefined];
      sections.set(heading, section);
    } else {
      const [, name = '', value = ''] = /^([^=:]+)[=:](.*)/.exec(line) ?? [];
      [key, keyIndent] = [name.trim().toLowerCase().replaceAll('_', '-'), indent];
      section[key] = value.trim();
    }
  }
  return sections;
}
