import Docker from 'dockerode';
import { EnvironmentError, hasCode, messageOf, RelayError } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';

const ANSWER_MS = 120_000;

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof Error && 'statusCode' in error && statuses.includes(Number(error.statusCode));
}

/** The engine at DOCKER_HOST. Its failures become EnvironmentErrors that say what to do. */
export class Engine {
  readonly socketPath: string;
  readonly #docker: Docker;

  constructor(address = process.env.DOCKER_HOST || 'unix:///var/run/docker.sock') {
    if (!address.startsWith('unix://')) {
      throw new EnvironmentError(`The docker driver needs an engine on this machine, and DOCKER_HOST is ${address}.`, {
        fix: 'Set DOCKER_HOST to a unix:// socket, or use the kubernetes driver for other machines.',
      });
    }
    this.socketPath = address.slice('unix://'.length);
    this.#docker = new Docker({ socketPath: this.socketPath, timeout: ANSWER_MS });
  }

  /** `doing` completes "Docker could not …". */
  async call<T>(doing: string, request: (docker: Docker) => Promise<T>): Promise<T> {
    try {
      return await request(this.#docker);
    } catch (error) {
      throw error instanceof RelayError ? error : this.#explain(doing, error);
    }
  }

  /** Resolves once the container, its processes and its volume are gone. */
  async remove(id: string): Promise<void> {
    await this.call('remove a container', async (docker) => {
      const container = docker.getContainer(id);
      try {
        await container.remove({ force: true, v: true }).catch((error) => {
          // The engine is removing it already.
          if (hasStatus(error, 409)) return container.wait({ condition: 'removed' });
          throw error;
        });
      } catch (error) {
        if (!hasStatus(error, 404)) throw error;
      }
    });
  }

  list(labels: Record<string, string>): Promise<Docker.ContainerInfo[]> {
    const label = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
    return this.call('list containers', (docker) => docker.listContainers({ all: true, filters: { label } }));
  }

  #explain(doing: string, cause: unknown): EnvironmentError {
    if (hasCode(cause, 'EACCES')) {
      const fix = 'Run `sudo usermod -aG docker "$USER"`, and log in again.';
      return new EnvironmentError(`This user may not use the Docker engine at ${this.socketPath}.`, { fix, cause });
    }
    if (hasCode(cause, 'ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE')) {
      const fix = 'Start it with `sudo systemctl start docker`, or set DOCKER_HOST.';
      return new EnvironmentError(`The Docker engine at ${this.socketPath} does not answer.`, { fix, cause });
    }
    return new EnvironmentError(`Docker could not ${doing}: ${oneLine(messageOf(cause), 600)}`, { cause });
  }
}
