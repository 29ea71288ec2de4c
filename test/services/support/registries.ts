import { execa } from 'execa';

/** The registries, proxy and certificates that package managers use on this machine. */
export async function registrySettings(): Promise<Record<string, string>> {
  const { stdout } = await execa('npm', ['config', 'get', 'userconfig']);
  const wanted =
    /^(npm_config_registry|PIP_(INDEX_URL|CERT)|REQUESTS_CA_BUNDLE|(https?|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/i;
  const passed = Object.entries(process.env).filter(([name]) => wanted.test(name));
  return { ...Object.fromEntries(passed), NPM_CONFIG_USERCONFIG: stdout };
}
