import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import type Docker from 'dockerode';
import { packagePath } from '../../host/package.js';
import { sha256 } from '../../model/digest.js';
import { EnvironmentError } from '../../model/errors.js';
import { oneLine, shellQuote } from '../../model/text.js';
import { type Engine, hasStatus } from './engine.js';

export interface Image {
  name: string;
  /** `sha256:…`. Containers are made from this, so a tag that moves cannot differ from the record. */
  digest: string;
  /** Where the image declares volumes, which would be writable and outside the limits. */
  volumes: string[];
}

async function inspect(docker: Docker, name: string): Promise<Image | undefined> {
  try {
    const { Id, Config } = await docker.getImage(name).inspect();
    return { name, digest: Id, volumes: Object.keys(Config?.Volumes ?? {}) };
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

async function build(docker: Docker, name: string): Promise<void> {
  const context = { context: packagePath('sandbox'), src: ['Dockerfile'] };
  const progress = await docker.buildImage(context, { t: name, forcerm: true });
  for await (const line of createInterface({ input: progress })) {
    const { error } = JSON.parse(line) as { error?: string };
    if (!error) continue;
    throw new EnvironmentError(`Docker could not build the default image: ${oneLine(error, 500)}`, {
      fix: 'Set sandbox.image in relay.yaml to an image that has sh and git.',
    });
  }
}

/** The owner's image, or the default one, built if need be. */
export async function findImage(engine: Engine, configured: string | undefined): Promise<Image> {
  const name = configured ?? `relay-sandbox:${sha256(await readFile(packagePath('sandbox/Dockerfile'))).slice(0, 12)}`;
  const image = await engine.call(`find the image ${name}`, async (docker) => {
    const present = await inspect(docker, name);
    if (present || configured) return present;
    await build(docker, name);
    return inspect(docker, name);
  });
  if (image) return image;
  throw new EnvironmentError(`The Docker engine has no image ${name}.`, {
    fix: `Run \`docker pull ${shellQuote(name)}\`, or change sandbox.image in relay.yaml.`,
  });
}
