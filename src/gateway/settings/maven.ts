import { createDecipheriv, createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { SaxesParser } from 'saxes';
import which from 'which';
import { addProxy } from './jvm.js';
import { readParsed, type Settings, webAddress } from './settings.js';

/** The input that holds Maven's mirrors and repositories, which have no form as variables. */
export const MAVEN_INPUT = 'maven-settings.xml';

interface Element {
  name: string;
  text: string;
  children: Element[];
}

/** All else stays on the host: servers and proxies hold logins, and a profile's properties often do. */
const CARRIED =
  /^(?:mirror(?:s|Of)?|profiles?|active(?:Profiles?|ByDefault)|activation|(?:pluginR|r)epositor(?:y|ies)|id|url|releases|snapshots|enabled)$/;

export function readMaven(settings: Settings): void {
  const mvn = which.sync('mvn', { nothrow: true });
  const paths = [
    join(homedir(), '.m2/settings.xml'),
    ...(mvn ? [join(realpathSync(mvn), '../../conf/settings.xml')] : []),
  ];
  const files = paths.map(readXml);
  const all = (...path: string[]): Element[] => files.flatMap((file) => below(file, ...path));

  // The gateway does the blocking, and a blocked mirror's address is a dummy.
  const mirrors = all('mirrors', 'mirror').filter((mirror) => textAt(mirror, 'blocked') !== 'true');
  const repositoriesOf = (profile: Element): Element[] => [
    ...below(profile, 'repositories', 'repository'),
    ...below(profile, 'pluginRepositories', 'pluginRepository'),
  ];
  const profiles = all('profiles', 'profile').filter((profile) => repositoriesOf(profile).length > 0);
  for (const repository of [...mirrors, ...profiles.flatMap(repositoriesOf)]) {
    for (const url of below(repository, 'url')) url.text = settings.addRegistry(textAt(url));
    const address = webAddress(textAt(repository, 'url'));
    const server = all('servers', 'server').find((one) => textAt(one, 'id') === textAt(repository, 'id'));
    if (address && server) addServer(settings, address, server);
  }

  const proxy = all('proxies', 'proxy').find((one) => textAt(one, 'active') !== 'false');
  if (proxy) {
    const [host, port, user, password, exempt] = ['host', 'port', 'username', 'password', 'nonProxyHosts'].map((name) =>
      textAt(proxy, name),
    );
    addProxy(settings, { host, port: port || '8080', user, password: decrypted(password ?? ''), exempt });
  }

  const central = mirrors.find((mirror) =>
    /(?:^|,)(?:central|(?:external:)?\*)(?:,|$)/.test(textAt(mirror, 'mirrorOf')),
  );
  if (central) settings.env.MVNW_REPOURL = textAt(central, 'url').replace(/\/$/, '');
  if (mirrors.length + profiles.length === 0) return;
  const lists = { mirrors, profiles, activeProfiles: all('activeProfiles', 'activeProfile') };
  const written = Object.entries(lists).map(([name, children]) => toXml({ name, text: '', children }));
  settings.files[MAVEN_INPUT] = `<settings>${written.join('')}</settings>\n`;
}

function addServer(settings: Settings, address: URL, server: Element): void {
  const header = below(server, 'configuration', 'httpHeaders', 'property').find((property) =>
    /^authorization$/i.test(textAt(property, 'name')),
  );
  const [, scheme = '', token] = /^(Basic |Bearer )?(.+)/.exec(header ? textAt(header, 'value') : '') ?? [];
  const user = textAt(server, 'username');
  if (token) settings.addToken(address, scheme as 'Basic ' | 'Bearer ' | '', token);
  else if (user) settings.addLogin(address, user, decrypted(textAt(server, 'password')));
}

/** Undoes `mvn --encrypt-password`. Like Maven, it takes what it cannot decrypt to be the password itself. */
function decrypted(password: string, key?: string): string {
  const sealed = /\{([\w+/=]+)\}/.exec(password)?.[1];
  if (!sealed) return password;
  try {
    const master =
      key ?? decrypted(textAt(readXml(join(homedir(), '.m2/settings-security.xml')), 'master'), 'settings.security');
    // Eight bytes of salt, the length of the filler, the cipher text, and the filler.
    const bytes = Buffer.from(sealed, 'base64');
    const digest = createHash('sha256').update(master).update(bytes.subarray(0, 8)).digest();
    const cipher = createDecipheriv('aes-128-cbc', digest.subarray(0, 16), digest.subarray(16));
    return String(Buffer.concat([cipher.update(bytes.subarray(9, bytes.length - bytes.readUInt8(8))), cipher.final()]));
  } catch {
    return password;
  }
}

function readXml(path: string): Element {
  return { name: '', text: '', children: [], ...readParsed<Element>(path, parseXml) };
}

function parseXml(text: string): Element | undefined {
  const open: Element[] = [{ name: '', text: '', children: [] }];
  const addText = (more: string): void => {
    (open.at(-1) as Element).text += more;
  };
  const parser = new SaxesParser();
  parser.on('opentag', ({ name }) => {
    const element = { name, text: '', children: [] };
    open.at(-1)?.children.push(element);
    open.push(element);
  });
  parser.on('closetag', () => open.pop());
  parser.on('text', addText);
  parser.on('cdata', addText);
  // Maven forgives much that XML forbids, and these settings are read for projects in every language.
  parser.on('error', () => {});
  parser.write(text.trimStart()).close();
  return open[0]?.children[0];
}

function below(element: Element, ...path: string[]): Element[] {
  return path.reduce(
    (found, name) => found.flatMap(({ children }) => children.filter((one) => one.name === name)),
    [element],
  );
}

function textAt(element: Element, ...path: string[]): string {
  const text = below(element, ...path)[0]?.text.trim() ?? '';
  return text.replace(/\$\{env\.(\w+)\}/g, (whole, name: string) => process.env[name] ?? whole);
}

function toXml(element: Element): string {
  const { name, children } = element;
  const inner = children.filter((child) => CARRIED.test(child.name)).map(toXml);
  const text = children.length > 0 ? '' : textAt(element).replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<${name}>${text}${inner.join('')}</${name}>`;
}
