import { createHash, X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { readText, type Settings } from './settings.js';

const OPTION_VARIABLES = ['JAVA_TOOL_OPTIONS', 'JAVA_OPTS', 'MAVEN_OPTS', 'GRADLE_OPTS'];

/** The proxy and the trust store that the owner gives the JVM, in its variables or in Gradle's own properties. */
export function readJvm(settings: Settings): void {
  const gradle = readText(join(process.env.GRADLE_USER_HOME || join(homedir(), '.gradle'), 'gradle.properties'));
  const options = OPTION_VARIABLES.map((name) => process.env[name] ?? '').join(' ');
  const properties = new Map(
    [
      ...options.matchAll(/-D([\w.]+)=["']?([^\s"']*)/g),
      ...gradle.matchAll(/^[ \t]*systemProp\.([\w.]+)[ \t]*[=:](.*)/gm),
    ].map(([, name, value = '']) => [name, value.trim()]),
  );
  const scheme = properties.has('https.proxyHost') ? 'https' : 'http';
  const [host, port = scheme === 'https' ? '443' : '80', user, password] = ['Host', 'Port', 'User', 'Password'].map(
    (part) => properties.get(`${scheme}.proxy${part}`),
  );
  addProxy(settings, { host, port, user, password, exempt: properties.get('http.nonProxyHosts') });
  const store = properties.get('javax.net.ssl.trustStore');
  if (store && existsSync(store)) settings.caTexts.push(...certificatesIn(readFileSync(store)));
}

export function addProxy(
  settings: Settings,
  {
    host,
    port,
    user,
    password = '',
    exempt,
  }: Record<'host' | 'port' | 'user' | 'password' | 'exempt', string | undefined>,
): void {
  if (!host || settings.proxy) return;
  const login = user ? `${encodeURIComponent(user)}:${encodeURIComponent(password)}@` : '';
  settings.proxy = `http://${login}${host}:${port}`;
  settings.noProxy ??= exempt?.replaceAll('|', ',');
}

/** As PEM. JKS holds its certificates in the clear, and so does PKCS #12 where it has no password. */
function certificatesIn(store: Buffer): string[] {
  // A certificate starts with two nested sequences, each with a length of two bytes.
  return [...store.toString('latin1').matchAll(/0(?=\x82..0\x82)/gs)].flatMap(({ index }) => {
    try {
      return String(new X509Certificate(store.subarray(index, index + 4 + store.readUInt16BE(index + 2))));
    } catch {
      return [];
    }
  });
}

/** A PEM bundle as a JKS trust store, which every JVM reads. It reads no PEM. */
export function trustStore(bundle: string): Buffer {
  const number = (value: number, bytes: number): Buffer =>
    Buffer.from(value.toString(16).padStart(2 * bytes, '0'), 'hex');
  const sized = (content: Buffer, bytes: number): Buffer => Buffer.concat([number(content.length, bytes), content]);
  const entries = [...bundle.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)/g)].map(([, base64 = ''], index) => [
    number(2, 4), // A trusted certificate
    sized(Buffer.from(`ca-${index}`), 2),
    number(0, 8), // Its date
    sized(Buffer.from('X.509'), 2),
    sized(Buffer.from(base64, 'base64'), 4),
  ]);
  const body = Buffer.concat([number(0xfeedfeed, 4), number(2, 4), number(entries.length, 4), ...entries.flat()]);
  // The format ends with a digest of the password, a fixed phrase and the rest. `changeit` is the JDK's own password.
  const password = Buffer.from('changeit', 'utf16le').swap16();
  return Buffer.concat([body, createHash('sha1').update(password).update('Mighty Aphrodite').update(body).digest()]);
}
