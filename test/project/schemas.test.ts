import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { schemas } from '../../src/model/generated/schemas.js';

const ajv = new Ajv({ schemas: Object.values(schemas), allowUnionTypes: true });

test.each(Object.keys(schemas))('%s.json is a sound JSON Schema', (name) => {
  expect(ajv.validateSchema(schemas[name])).toBe(true);
  expect(ajv.validate(`${name}.json`, 7)).toBe(false);
});
