import Docker from 'dockerode';
import { installAdvice } from '../../host/install-advice.js';
import { EnvironmentError, hasCode, messageOf, RelayError } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';
import { clientOptions, findEndpoint } from './endpoint.js';

const ANSWER_MS = 120_000;

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof Error && 'statusCode' in error && statuses.includes(Number(error.statusCode));
}

/** Docker's engine, or Podman's service. Its failures become EnvironmentErrors that say what to do. */
export class Engine {
  #found: { address: string; docker: Docker } | undefined;

  /** `doing` completes "Docker could not …". */
  async call<T>(doing: string, request: (docker: Docker) => Promise<T>): Promise<T> {
    const { address, docker } = this.#found ?? connect();
    try {
      const answer = await request(docker);
      // Until an engine has answered, its socket may yet appear in any of the usual places. From then on it is the one.
      this.#found ??= { address, docker };
      return answer;
    } catch (error) {
      throw error instanceof RelayError ? error : explain(address, doing, error);
    }
  }

  /** Resolves once the container, its processes and its volume are gone. */
  async remove(id: string): Promise<void> {
    await this.call('remove a container', async (docker) => {
      const container = docker.getContainer(id);
      const remove = (): Promise<unknown> => container.remove({ force: true, v: true });
      try {
        await remove().catch((error) => {
          // Podman fails to kill a container that has just ended by itself.
          if (messageOf(error).includes('container state improper')) return remove();
          // The engine is removing it already.
          if (hasStatus(error, 409)) return container.wait({ condition: 'removed' });
          throw error;
        });
      } catch (error) {
        if (!hasStatus(error, 404)) throw error;
      }
    });
  }

  /** The engine keeps its list apart from its containers, and the list can outlive one that was removed as it ended. */
  list(labels: Record<string, string>): Promise<Docker.ContainerInfo[]> {
    const label = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
    return this.call('list containers', async (docker) => {
      const listed = await docker.listContainers({ all: true, filters: { label } });
      const found = await Promise.allSettled(listed.map(({ Id }) => docker.getContainer(Id).inspect()));
      const gone = found.map((one) => one.status === 'rejected' && hasStatus(one.reason, 404));
      return listed.filter((_, index) => !gone[index]);
    });
  }
}

function connect(): { address: string; docker: Docker } {
  const endpoint = findEndpoint();
  const docker = new Docker({ ...clientOptions(endpoint), timeout: ANSWER_MS });
  return { address: endpoint.address.replace('unix://', ''), docker };
}

function explain(address: string, doing: string, cause: unknown): EnvironmentError {
  const podman = address.includes('podman');
  if (hasCode(cause, 'EACCES')) {
    const fix = podman
      ? 'Use a Podman of your own: `systemctl --user enable --now podman.socket`.'
      : 'Run `sudo usermod -aG docker "$USER"`, and log in again.';
    return new EnvironmentError(`This user may not use the Docker engine at ${address}.`, { fix, cause });
  }
  if (hasCode(cause, 'ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE')) {
    const systemctl = address.startsWith('/run/user/') ? 'systemctl --user' : 'sudo systemctl';
    const start = `Start it with \`${systemctl} start ${podman ? 'podman.socket' : 'docker'}\`, or set DOCKER_HOST.`;
    const fix = podman ? start : `${start} For Podman: \`systemctl --user enable --now podman.socket\`.`;
    return new EnvironmentError(`The Docker engine at ${address} does not answer.`, { fix, cause });
  }
  // Podman's init is a package of its own.
  const fix = messageOf(cause).includes('container-init binary not found') ? installAdvice(['catatonit']) : undefined;
  return new EnvironmentError(`Docker could not ${doing}: ${oneLine(messageOf(cause), 600)}`, { fix, cause });
}
