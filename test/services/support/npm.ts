import { execa } from 'execa';

/** The registry, proxy and certificates that npm uses on this machine. */
export async function npmSettings(): Promise<Record<string, string>> {
  const { stdout } = await execa('npm', ['config', 'get', 'userconfig']);
  const wanted = /^(npm_config_registry|(https?|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/i;
  const passed = Object.entries(process.env).filter(([name]) => wanted.test(name));
  return { ...Object.fromEntries(passed), NPM_CONFIG_USERCONFIG: stdout };
}
