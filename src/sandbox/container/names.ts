import { InputError } from '../../model/errors.js';

export function checkSandboxId(id: string): string {
  if (!/^[\w.-]+$/.test(id)) throw new InputError(`${JSON.stringify(id)} is not a sandbox id.`);
  return id;
}

export function checkLayerKey(key: string): string {
  if (!/^[0-9a-f]+$/.test(key)) throw new InputError(`${JSON.stringify(key)} is not a layer key.`);
  return key;
}

export function checkRelativePath(name: string): string {
  if (name.split('/').some((part) => ['', '.', '..'].includes(part))) {
    throw new InputError(`${JSON.stringify(name)} is not a path within a folder.`);
  }
  return name;
}
