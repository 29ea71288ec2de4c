import { configHome, readText, type Settings } from './settings.js';

const CARRIED = ['GOPROXY', 'GOSUMDB', 'GOPRIVATE', 'GONOPROXY', 'GONOSUMDB', 'GOINSECURE'];

export function readGo(settings: Settings): void {
  const lines = readText(process.env.GOENV || configHome('go/env')).split(/\r?\n/);
  for (const name of CARRIED) {
    const value = process.env[name] || lines.findLast((line) => line.startsWith(`${name}=`))?.slice(name.length + 1);
    if (value) settings.env[name] = value.replace(/https?:\/\/[^\s,|]+/g, (address) => settings.addRegistry(address));
  }
}
