import { readCargo } from './cargo.js';
import { readGo } from './go.js';
import { readJvm } from './jvm.js';
import { readMaven } from './maven.js';
import { readNetrc } from './netrc.js';
import { readNpm } from './npm.js';
import { readPip, readUv } from './python.js';
import { Settings, unescaped } from './settings.js';

const PROXY_VARIABLES = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY', 'all_proxy', 'ALL_PROXY'];
const CA_VARIABLES = ['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO'];

/** Read afresh each time, and never from the repository, which could otherwise say where a token is sent. */
export function readOwnerSettings(): Settings {
  const settings = new Settings();
  for (const read of [readNpm, readPip, readUv, readCargo, readGo, readMaven, readJvm, readNetrc]) read(settings);
  settings.caFiles.push(...CA_VARIABLES.flatMap((name) => process.env[name] || []));

  const fromEnv = PROXY_VARIABLES.flatMap((name) => process.env[name] || []);
  for (const proxy of [...fromEnv, settings.proxy ?? '']) {
    const password = /^(?:\w+:\/\/)?[^:/]*:(?!\/\/)(.+)@/.exec(proxy)?.[1];
    if (password) settings.secrets.push(password, unescaped(password));
  }
  if (fromEnv.length > 0) settings.proxy = undefined;
  return settings;
}
