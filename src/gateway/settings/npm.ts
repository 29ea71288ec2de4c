import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import ini from 'ini';
import { INSIDE } from '../../sandbox/sandbox.js';
import { configHome, readParsed, type Settings, webAddress } from './settings.js';

type Npmrc = Record<string, string>;

/** Beyond the registries, the settings that decide whether an install works. */
const CARRIED = ['strict-ssl', 'nodedir', 'replace-registry-host', 'omit-lockfile-registry-resolved'];

/** npm's settings, which pnpm, Yarn 1 and corepack share. */
export function readNpm(settings: Settings): void {
  const npmrc = ownerNpmrc();
  const inside: Npmrc = {};
  for (const [key, value] of Object.entries(npmrc)) {
    if (isRegistryKey(key)) inside[key] = settings.addRegistry(value);
    else if (CARRIED.includes(key)) inside[key] = value;
  }
  for (const key of Object.keys(npmrc)) addCredential(settings, npmrc, key);
  if (npmrc.cafile) settings.caFiles.push(npmrc.cafile.replace(/^~(?=\/)/, homedir()));
  if (npmrc.ca) settings.caTexts.push(npmrc.ca.replaceAll('\\n', '\n'));
  settings.proxy ??= [npmrc['https-proxy'], npmrc.proxy].find((proxy) => proxy && webAddress(proxy));
  settings.noProxy ??= npmrc.noproxy;

  // As a file and not as variables, so that the repository's own .npmrc still outranks it.
  settings.files.npmrc = ini.stringify(inside);
  settings.env.NPM_CONFIG_USERCONFIG = `${INSIDE.input}/npmrc`;
  const corepack = process.env.COREPACK_NPM_REGISTRY ?? inside.registry;
  if (corepack) settings.env.COREPACK_NPM_REGISTRY = settings.addRegistry(corepack).replace(/\/$/, '');
}

function isRegistryKey(key: string): boolean {
  return /^(@[^:]+:)?registry$/.test(key);
}

function readNpmrc(path: string): Npmrc {
  const expand = (text: string): string => text.replace(/\$\{(\w+)\??\}/g, (_, name) => process.env[name] ?? '');
  const entries = Object.entries(readParsed<Record<string, unknown>>(path, ini.parse));
  return Object.fromEntries(entries.map(([key, value]) => [expand(key), expand([value ?? ''].flat().join('\n'))]));
}

function keyOf(variable: string): string | undefined {
  const key = /^npm_config_(.+)/i.exec(variable)?.[1];
  return key?.startsWith('//') ? key : key?.replace(/(?!^)_/g, '-').toLowerCase();
}

/** `npx` and `npm run` export the settings of the project that they are started in. Those are not the owner's. */
export function ownerVariables(): NodeJS.ProcessEnv {
  const project = process.env.npm_config_local_prefix;
  const keys = project && project !== homedir() ? Object.keys(readNpmrc(join(project, '.npmrc'))) : [];
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !keys.includes(keyOf(name) ?? '')));
}

function ownerNpmrc(): Npmrc {
  const fromEnv: Npmrc = {};
  for (const [name, value] of Object.entries(ownerVariables())) {
    const key = keyOf(name);
    if (key && value) fromEnv[key] = value;
  }
  const user = { ...readNpmrc(fromEnv.userconfig ?? join(homedir(), '.npmrc')), ...fromEnv };
  const global = user.globalconfig ?? join(user.prefix ?? dirname(dirname(process.execPath)), 'etc/npmrc');
  return { ...readNpmrc(global), ...readNpmrc(configHome('pnpm/rc')), ...user };
}

function addCredential(settings: Settings, npmrc: Npmrc, key: string): void {
  const [, place, kind] = /^(\/\/.+):(_authToken|_auth|_password)$/.exec(key) ?? [];
  const value = npmrc[key];
  const secure = webAddress(`https:${place}`);
  if (!place || !secure || !value) return;
  // The key names no scheme. A token travels in the clear only to a registry that the owner set up that way.
  const plain = new URL(`http:${place}`);
  const prefix = settings.registries.some(({ origin }) => origin === plain.origin) ? plain : secure;
  if (kind === '_password') {
    settings.addLogin(prefix, npmrc[`${place}:username`] ?? '', Buffer.from(value, 'base64').toString());
  } else {
    settings.addToken(prefix, kind === '_auth' ? 'Basic ' : 'Bearer ', value);
  }
}
