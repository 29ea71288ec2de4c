import { INSIDE } from '../sandbox/sandbox.js';
import type { AllowList } from './allow-list.js';
import { CARGO_INPUT } from './settings/cargo.js';
import { trustStore } from './settings/jvm.js';
import { MAVEN_INPUT } from './settings/maven.js';
import type { Settings } from './settings/settings.js';

export const GATEWAY_ORIGIN = `http://127.0.0.1:${INSIDE.gatewayPort}`;
export const MODEL_PATH = '/model';
export const MODEL_URL = GATEWAY_ORIGIN + MODEL_PATH;

const CA_INPUT = 'ca-bundle.pem';
const TRUST_STORE_INPUT = 'ca-bundle.jks';
const LOOPBACK = ['localhost', '127.0.0.1', '::1'];
const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'];
const CA_VARIABLES = [
  'SSL_CERT_FILE',
  'NODE_EXTRA_CA_CERTS',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'PIP_CERT',
  'CARGO_HTTP_CAINFO',
];

/** What a run needs to use the gateway. None of it is secret. */
export interface Inside {
  env: Record<string, string>;
  inputs: Record<string, string | Uint8Array>;
  /** Shell to put before the run's command, for settings that have no form as variables. Usually empty. */
  prelude: string;
}

export function proxyOnly(allowList: AllowList): Inside {
  // A loopback name means the sandbox's own, unless the owner listed it: then it means the host's.
  const direct = LOOPBACK.filter((host) => !allowList.lists(host)).join(',');
  const env = { ...allSetTo(PROXY_VARIABLES, GATEWAY_ORIGIN), ...allSetTo(['no_proxy', 'NO_PROXY'], direct) };
  return { env, inputs: {}, prelude: '' };
}

export function withRegistries(allowList: AllowList, settings: Settings, bundle: string): Inside {
  const cargoHome = '"${CARGO_HOME:-$HOME/.cargo}"';
  const place = (input: string, folder: string, name: string): string =>
    settings.files[input] ? `mkdir -p ${folder} && cat ${INSIDE.input}/${input} >${folder}/${name}\n` : '';
  return {
    env: {
      ...proxyOnly(allowList).env,
      // Yarn 2 and later read only their own.
      ...allSetTo(['YARN_HTTP_PROXY', 'YARN_HTTPS_PROXY'], GATEWAY_ORIGIN),
      ...allSetTo(CA_VARIABLES, `${INSIDE.input}/${CA_INPUT}`),
      ...allSetTo(['MAVEN_OPTS', 'GRADLE_OPTS'], jvmOptions(allowList)),
      ...settings.env,
    },
    // A system-wide `cafile` would make npm ignore the variables.
    inputs: {
      ...settings.files,
      npmrc: `${settings.files.npmrc}cafile=${INSIDE.input}/${CA_INPUT}\n`,
      [CA_INPUT]: bundle,
      [TRUST_STORE_INPUT]: trustStore(bundle),
    },
    prelude: place(CARGO_INPUT, cargoHome, 'config.toml') + place(MAVEN_INPUT, '"$HOME/.m2"', 'settings.xml'),
  };
}

/** The JVM reads none of the usual variables. JAVA_TOOL_OPTIONS would reach every JVM, but each would then say so in its output. */
function jvmOptions(allowList: AllowList): string {
  return [
    ...['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${INSIDE.gatewayPort}`),
    // Only an empty list sends loopback names to the proxy.
    ...(LOOPBACK.some((host) => allowList.lists(host)) ? ['-Dhttp.nonProxyHosts='] : []),
    `-Djavax.net.ssl.trustStore=${INSIDE.input}/${TRUST_STORE_INPUT} -Djavax.net.ssl.trustStoreType=JKS`,
    // Maven 3.9 ignores the proxy without this.
    '-Daether.connector.http.useSystemProperties=true',
  ].join(' ');
}

function allSetTo(names: string[], value: string): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, value]));
}
