import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { EnvironmentError, hasCode, messageOf } from '../../model/errors.js';

/** The Authorization header for reads at or below an address. */
export interface Credential {
  /** Ends in `/`. */
  prefix: URL;
  authorization: string;
}

/** What the owner's package managers are set to use. Only `env` and `files` enter a sandbox. */
export class Settings {
  readonly registries: URL[] = [];
  readonly credentials: Credential[] = [];
  readonly secrets: string[] = [];
  readonly caFiles: string[] = [];
  readonly caTexts: string[] = [];
  readonly env: Record<string, string> = {};
  readonly files: Record<string, string> = {};
  proxy: string | undefined;
  noProxy: string | undefined;

  /** Notes a registry, and gives its address back without the login, which stays on the host. */
  addRegistry(address: string): string {
    const url = webAddress(address);
    if (!url) return address;
    const [user, password] = [url.username, url.password].map(unescaped) as [string, string];
    url.username = url.password = '';
    // An index's files usually lie beside it, not below it.
    if (user || password) this.addLogin(new URL('/', url), user, password);
    this.registries.push(url);
    return user || password ? url.href : address;
  }

  addLogin(prefix: URL, user: string, password: string): void {
    this.secrets.push(password || user);
    this.addToken(prefix, 'Basic ', Buffer.from(`${user}:${password}`).toString('base64'));
  }

  addToken(prefix: URL, scheme: 'Basic ' | 'Bearer ' | '', token: string): void {
    this.secrets.push(token);
    this.credentials.push({ prefix: new URL(prefix.href.replace(/\/?$/, '/')), authorization: scheme + token });
  }
}

export function webAddress(address: string): URL | undefined {
  return /^https?:\/\//i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
}

export function unescaped(text: string): string {
  return new URLSearchParams(`v=${text.replace(/[+&]/g, encodeURIComponent)}`).get('v') ?? '';
}

export function configHome(...parts: string[]): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), ...parts);
}

/** A file that is absent, or not the owner's to read, is as good as empty, as it is for the package manager. */
export function readText(path: string): string {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EISDIR', 'EACCES')) return '';
    throw error;
  }
}

export function readParsed<T>(path: string, parse: (text: string) => unknown): Partial<T> {
  const text = readText(path);
  try {
    return text.trim() ? (parse(text) as Partial<T>) : {};
  } catch (error) {
    // Later lines of a parser's message quote the file, which may hold a token.
    throw new EnvironmentError(`${path} cannot be read: ${messageOf(error).split('\n')[0]}`, { fix: 'Correct it.' });
  }
}
