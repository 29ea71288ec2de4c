import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { schemas } from '../../src/model/generated/schemas.js';
import { schemaErrors } from '../../src/model/validate.js';

const ajv = new Ajv({ schemas: Object.values(schemas), allowUnionTypes: true, allErrors: true, verbose: true });

test.each(Object.keys(schemas))('%s.json is a sound JSON Schema', (name) => {
  expect(ajv.validateSchema(schemas[name])).toBe(true);
  expect(ajv.validate(`${name}.json`, 7)).toBe(false);
});

test.each(Object.keys(schemas))('the compiled validator of %s gives the errors that its schema does', (name) => {
  const fields = Object.keys(schemas[name].properties ?? {});
  for (const wrong of [7, '', [{}], { stray: null }]) {
    const value = { ...Object.fromEntries(fields.map((field) => [field, wrong])), stray: [wrong] };
    expect(ajv.validate(`${name}.json`, value)).toBe(false);
    expect(schemaErrors(name, value)).toEqual(ajv.errors);
  }
});
