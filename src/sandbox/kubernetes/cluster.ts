import { ApiException, CoreV1Api, KubeConfig, type V1Pod } from '@kubernetes/client-node';
import type { SandboxConfig } from '../../model/config.js';
import { EnvironmentError, messageOf } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';
import { withinTime } from './deadline.js';
import { ANNOTATION } from './labels.js';

const SETUP = 'Set KUBECONFIG, or sandbox.kubernetes.context in relay.yaml.';

function loadKubeconfig(context: string | undefined): KubeConfig {
  const kubeconfig = new KubeConfig();
  try {
    kubeconfig.loadFromDefault();
  } catch (cause) {
    // The parser's further lines quote the file, which holds credentials.
    const reason = oneLine(messageOf(cause).split('\n')[0] ?? '');
    throw new EnvironmentError(`The kubeconfig cannot be read: ${reason}`, { fix: SETUP });
  }
  // With nothing to load, the client makes up a context for http://localhost:8080.
  if (kubeconfig.currentContext === 'loaded-context') {
    throw new EnvironmentError('There is no kubeconfig, and Relay is not in a cluster.', { fix: SETUP });
  }
  if (context) kubeconfig.setCurrentContext(context);
  if (!kubeconfig.getCurrentCluster()) {
    const name = JSON.stringify(kubeconfig.currentContext ?? '');
    throw new EnvironmentError(`The kubeconfig has no context ${name} with a cluster.`, { fix: SETUP });
  }
  return kubeconfig;
}

function statusMessage({ body }: ApiException<unknown>): string {
  try {
    return String((typeof body === 'string' ? JSON.parse(body) : body).message);
  } catch {
    return String(body);
  }
}

function unlessGone(error: unknown): undefined {
  if (error instanceof ApiException && error.code === 404) return undefined;
  throw error;
}

/** The pods of one namespace. Failures become EnvironmentErrors that say what to do. */
export class Cluster {
  readonly kubeconfig: KubeConfig;
  readonly namespace: string;
  readonly #api: CoreV1Api;

  constructor({ context, namespace }: SandboxConfig['kubernetes']) {
    this.kubeconfig = loadKubeconfig(context);
    const current = this.kubeconfig.getContextObject(this.kubeconfig.currentContext);
    this.namespace = namespace ?? current?.namespace ?? 'default';
    this.#api = this.kubeconfig.makeApiClient(CoreV1Api);
  }

  create(body: V1Pod): Promise<V1Pod> {
    return this.call('create a pod', this.#api.createNamespacedPod({ namespace: this.namespace, body }));
  }

  read(name: string): Promise<V1Pod | undefined> {
    return this.call('read a pod', this.#api.readNamespacedPod({ namespace: this.namespace, name }).catch(unlessGone));
  }

  async list(labels: Record<string, string>): Promise<V1Pod[]> {
    const labelSelector = Object.entries(labels)
      .map(([name, value]) => `${name}=${value}`)
      .join(',');
    const request = this.#api.listNamespacedPod({ namespace: this.namespace, labelSelector });
    return (await this.call('list pods', request)).items;
  }

  async annotate(name: string, field: keyof typeof ANNOTATION, value: string): Promise<void> {
    const body = [{ op: 'add', path: `/metadata/annotations/${ANNOTATION[field]}`, value }];
    await this.call('annotate a pod', this.#api.patchNamespacedPod({ namespace: this.namespace, name, body }));
  }

  async delete(name: string): Promise<void> {
    const request = this.#api.deleteNamespacedPod({ namespace: this.namespace, name });
    await this.call('delete a pod', request.catch(unlessGone));
  }

  /** `doing` completes "Kubernetes could not …". */
  async call<T>(doing: string, request: Promise<T>): Promise<T> {
    try {
      return await withinTime(request);
    } catch (cause) {
      throw this.#explain(doing, cause);
    }
  }

  #explain(doing: string, cause: unknown): EnvironmentError {
    if (!(cause instanceof ApiException)) {
      const server = this.kubeconfig.getCurrentCluster()?.server;
      return new EnvironmentError(
        `The cluster at ${server} could not be asked to ${doing}: ${oneLine(messageOf(cause))}`,
      );
    }
    const reason = oneLine(statusMessage(cause), 600);
    const quota = /exceeded quota: (.*)/.exec(reason)?.[1];
    if (quota) {
      return new EnvironmentError(`The quota of the namespace ${this.namespace} is used up: ${quota}.`, {
        fix: 'Raise the quota, or lower concurrency in relay.yaml.',
      });
    }
    const fixes: Record<number, string> = {
      401: 'Renew the credentials in the kubeconfig.',
      403: `Apply sandbox/kubernetes/rbac.yaml in the namespace ${this.namespace}, and use that account.`,
      404: 'Create the namespace, or change sandbox.kubernetes.namespace in relay.yaml.',
    };
    const fix = cause.code !== 403 || / cannot \w+ resource /.test(reason) ? fixes[cause.code] : undefined;
    return new EnvironmentError(`Kubernetes refused to ${doing}: ${reason}.`, { fix });
  }
}
