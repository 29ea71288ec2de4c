import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { DockerOptions } from 'dockerode';
import { sha256 } from '../../model/digest.js';
import { EnvironmentError, hasCode, messageOf } from '../../model/errors.js';

const USUAL_SOCKET = '/var/run/docker.sock';

/** Where an engine listens, and what said so. */
export interface Endpoint {
  address: string;
  source: string;
  /** The folder of `ca.pem`, `cert.pem` and `key.pem`, where the engine speaks TLS. */
  certificates?: string;
}

/** The engine that the `docker` command would use or, where nothing names one, the first that has its socket. */
export function findEndpoint(env = process.env, exists: (path: string) => boolean = existsSync): Endpoint {
  const settings = env.DOCKER_CONFIG || join(env.HOME || homedir(), '.docker');
  if (env.DOCKER_HOST) {
    const secure = env.DOCKER_TLS_VERIFY || env.DOCKER_TLS;
    const certificates = secure ? env.DOCKER_CERT_PATH || settings : undefined;
    return { address: env.DOCKER_HOST, source: 'DOCKER_HOST', certificates };
  }
  const name =
    env.DOCKER_CONTEXT || readJson<{ currentContext?: string }>(join(settings, 'config.json'))?.currentContext;
  if (name && name !== 'default') return ofContext(String(name), join(settings, 'contexts'));
  if (env.CONTAINER_HOST) return { address: env.CONTAINER_HOST, source: 'CONTAINER_HOST' };
  const own = env.XDG_RUNTIME_DIR || `/run/user/${process.geteuid?.()}`;
  const sockets = [USUAL_SOCKET, join(own, 'docker.sock'), join(own, 'podman/podman.sock'), '/run/podman/podman.sock'];
  return { address: `unix://${sockets.find((path) => exists(path)) ?? USUAL_SOCKET}`, source: 'The default' };
}

function ofContext(name: string, contexts: string): Endpoint {
  const meta = readJson<{ Endpoints?: { docker?: { Host?: unknown } } }>(
    join(contexts, 'meta', sha256(name), 'meta.json'),
  );
  const address = meta?.Endpoints?.docker?.Host;
  if (typeof address !== 'string') {
    throw new EnvironmentError(`There is no Docker context ${name}.`, {
      fix: 'Choose one from `docker context ls`, with `docker context use` or DOCKER_CONTEXT.',
    });
  }
  const tls = join(contexts, 'tls', sha256(name), 'docker');
  return { address, source: `The Docker context ${name}`, certificates: existsSync(tls) ? tls : undefined };
}

/** A sandbox is made of this machine's folders, so an engine on another is refused. */
export function clientOptions({ address, source, certificates }: Endpoint): DockerOptions {
  // dockerode fills from the environment whatever is left out.
  const unset = { host: undefined, ca: undefined, cert: undefined, key: undefined, protocol: 'http' } as const;
  if (address.startsWith('unix://')) return { ...unset, socketPath: address.slice('unix://'.length) || USUAL_SOCKET };
  const [, host, port] = /^(?:tcp:\/\/)?(localhost|127(?:\.\d+){3}|\[::1\])(?::(\d+))?\/?$/.exec(address) ?? [];
  if (!host) {
    throw new EnvironmentError(`The docker driver needs an engine on this machine. ${source} names ${address}.`, {
      fix: 'Set DOCKER_HOST to a unix:// socket, or use the kubernetes driver for other machines.',
    });
  }
  const plain = { ...unset, host: host.replace(/[[\]]/g, ''), port: Number(port ?? (certificates ? 2376 : 2375)) };
  if (!certificates) return plain;
  const [ca, cert, key] = ['ca', 'cert', 'key'].map((name) => readIfThere(join(certificates, `${name}.pem`), String));
  return { ...plain, protocol: 'https', ca, cert, key };
}

function readJson<T>(path: string): T | undefined {
  return readIfThere(path, (text) => JSON.parse(text.trim() || '{}'));
}

/** A damaged file is an error, since passing over it could choose another engine. */
function readIfThere<T>(path: string, parse: (text: string) => T): T | undefined {
  try {
    return parse(readFileSync(path, 'utf8'));
  } catch (cause) {
    if (hasCode(cause, 'ENOENT')) return undefined;
    // The parser's message quotes the file, which may hold a registry's login.
    const why = cause instanceof SyntaxError ? 'it is not JSON' : messageOf(cause);
    throw new EnvironmentError(`Docker's ${path} cannot be read: ${why}.`, {
      fix: 'Mend it, or set DOCKER_HOST to a unix:// socket.',
    });
  }
}
