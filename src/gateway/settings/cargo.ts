import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse as parseToml, stringify as toToml } from 'smol-toml';
import { readParsed, type Settings, webAddress } from './settings.js';

interface CargoConfig {
  registries: Record<string, { index?: string; token?: string }>;
  source: Record<string, { registry?: string; 'replace-with'?: string }>;
  http: { proxy?: string; cainfo?: string };
}

/** The input that holds cargo's source replacement, which has no form as variables. */
export const CARGO_INPUT = 'cargo.toml';

export function cargoHome(): string {
  return process.env.CARGO_HOME || join(homedir(), '.cargo');
}

export function readCargo(settings: Settings): void {
  const folder = cargoHome();
  const read = (name: string): Partial<CargoConfig> => ({
    ...readParsed<CargoConfig>(join(folder, `${name}.toml`), parseToml),
    ...readParsed<CargoConfig>(join(folder, name), parseToml),
  });
  const [config, credentials] = [read('config'), read('credentials')];
  const addIndex = (index: string): string => index.replace(/https?:.*/, (address) => settings.addRegistry(address));

  const fromEnv = Object.keys(process.env).flatMap((name) => /^CARGO_REGISTRIES_(.+)_INDEX$/.exec(name)?.[1] ?? []);
  for (const name of [...Object.keys(config.registries ?? {}), ...fromEnv.map((upper) => upper.toLowerCase())]) {
    const variable = `CARGO_REGISTRIES_${name.toUpperCase().replaceAll('-', '_')}`;
    const index = process.env[`${variable}_INDEX`] ?? config.registries?.[name]?.index;
    if (!index) continue;
    const address = addIndex(index);
    settings.env[`${variable}_INDEX`] = address;
    const token =
      process.env[`${variable}_TOKEN`] ?? credentials.registries?.[name]?.token ?? config.registries?.[name]?.token;
    const url = webAddress(address.replace(/^sparse\+/, ''));
    // Crates are downloaded from beside the index, not from below it.
    if (token && url) settings.addToken(new URL('/', url), '', token);
    if (token) {
      // Where the index says `auth-required`, cargo sends nothing until it holds some token.
      settings.env[`${variable}_TOKEN`] = 'added-by-the-gateway';
      settings.env[`${variable}_CREDENTIAL_PROVIDER`] = 'cargo:token';
    }
  }

  const sources = Object.entries(config.source ?? {}).flatMap(([name, { registry, 'replace-with': replacement }]) =>
    registry || replacement ? [[name, { registry: registry && addIndex(registry), 'replace-with': replacement }]] : [],
  );
  if (sources.length > 0) settings.files[CARGO_INPUT] = toToml({ source: Object.fromEntries(sources) });
  const caFile = process.env.CARGO_HTTP_CAINFO ?? config.http?.cainfo;
  if (caFile) settings.caFiles.push(caFile);
  settings.proxy ??= process.env.CARGO_HTTP_PROXY || config.http?.proxy || undefined;
}
