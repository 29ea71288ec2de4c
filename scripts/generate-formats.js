// Derives src/model/generated/ from schemas/, the one definition of each format.
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { compile } from 'json-schema-to-typescript';

const source = join(import.meta.dirname, '../schemas');
const target = join(import.meta.dirname, '../src/model/generated');
const names = (await readdir(source)).filter((file) => file.endsWith('.json')).map((file) => basename(file, '.json'));

const schemas = {};
for (const name of names) schemas[name] = JSON.parse(await readFile(join(source, `${name}.json`), 'utf8'));

const everyFormat = {
  type: 'object',
  additionalProperties: false,
  required: names,
  properties: Object.fromEntries(names.map((name) => [name, { $ref: `${name}.json` }])),
};
const types = await compile(everyFormat, 'Formats', {
  cwd: source,
  format: false,
  ignoreMinAndMaxItems: true,
  bannerComment: '// Generated from schemas/ by `npm run generate`.',
});

await mkdir(target, { recursive: true });
await writeFile(join(target, 'formats.ts'), types);
await writeFile(
  join(target, 'schemas.ts'),
  `export const schemas: Record<string, object> = ${JSON.stringify(schemas)};\n`,
);
