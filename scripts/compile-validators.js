// Compiles each schema to a file in dist/validators/, so that no command has to load ajv's compiler and run it.
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Ajv } from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';

const source = join(import.meta.dirname, '../schemas');
const target = join(import.meta.dirname, '../dist/validators');
const files = (await readdir(source)).filter((file) => file.endsWith('.json'));

const ajv = new Ajv({
  schemas: await Promise.all(files.map(async (file) => JSON.parse(await readFile(join(source, file), 'utf8')))),
  allErrors: true,
  allowUnionTypes: true,
  verbose: true,
  // CommonJS, the default, lets a synchronous check load its validator when it is first needed.
  code: { source: true },
});

await mkdir(target, { recursive: true });
for (const file of files)
  await writeFile(join(target, `${basename(file, '.json')}.cjs`), standaloneCode(ajv, ajv.getSchema(file)));
