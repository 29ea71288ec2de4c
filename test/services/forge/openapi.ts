import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { exported } from '../support/environment.js';

const description = JSON.parse(readFileSync(exported('RELAY_TEST_GITHUB_OPENAPI', 'github'), 'utf8'));
const ajv = new Ajv({ strict: false, validateFormats: false, code: { optimize: false } });
const coercing = new Ajv({ strict: false, validateFormats: false, coerceTypes: true });

const resolved = (node) =>
  node?.$ref
    ? resolved(
        node.$ref
          .split('/')
          .slice(1)
          .reduce((part, key) => part[key], description),
      )
    : node;
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

/** As JSON Schema, in which a field that GitHub does not describe is an error. */
function strict(node, closed = true) {
  const { nullable, properties, items, discriminator: _, ...schema } = resolved(node);
  for (const key of ['oneOf', 'anyOf', 'allOf']) schema[key] &&= schema[key].map((one) => strict(one, key !== 'allOf'));
  if (items) schema.items = strict(items);
  if (properties) schema.properties = mapValues(properties, (one) => strict(one));
  if (typeof schema.additionalProperties === 'object')
    schema.additionalProperties = strict(schema.additionalProperties);
  if (properties && closed) schema.additionalProperties ??= false;
  return nullable ? { anyOf: [schema, { type: 'null' }] } : schema;
}

/** Adds a blank for each required field that the fake has no use for. */
function filled(node, value) {
  const schema = resolved(node);
  if (value === null || (value === undefined && schema.nullable)) return null;
  if (schema.items) return (value ?? []).map((item) => filled(schema.items, item));
  if (schema.allOf) return Object.assign({}, ...schema.allOf.map((one) => filled(one, value)));
  const [choice] = schema.oneOf ?? schema.anyOf ?? [];
  if (choice) return filled(choice, value);
  if (!schema.properties)
    return value ?? schema.enum?.[0] ?? { string: '', boolean: false, object: {} }[schema.type] ?? 0;
  const keys = new Set([...(schema.required ?? []), ...Object.keys(value ?? {})]);
  return Object.fromEntries([...keys].map((key) => [key, filled(schema.properties[key] ?? {}, value?.[key])]));
}

const validators = new Map();

function check(key: string, schema: () => object, value: unknown, using = ajv): void {
  if (!validators.has(key)) validators.set(key, using.compile(schema()));
  const validate = validators.get(key);
  if (!validate(value)) throw new Error(`${key}: ${JSON.stringify(validate.errors)}`);
}

/** One operation of GitHub's official description. Each method throws where the description is broken. */
export class Operation {
  readonly #operation;
  readonly #pattern: RegExp;

  constructor(readonly route: string) {
    const [method, path] = route.split(' ');
    this.#operation = description.paths[path][method.toLowerCase()];
    this.#pattern = new RegExp(`^${method} ${path.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`);
  }

  /** The parameters of a request for this operation, or nothing if it is for another. */
  request(method: string, path: string, query: URLSearchParams, body: unknown) {
    const groups = this.#pattern.exec(`${method} ${path}`)?.groups;
    if (!groups) return undefined;
    const parameters = { ...Object.fromEntries(query), ...mapValues(groups, decodeURIComponent) };
    const properties = Object.fromEntries(
      this.#operation.parameters.map(resolved).map(({ name, schema }) => [name, schema]),
    );
    check(`${this.route} parameters`, () => strict({ type: 'object', properties }), parameters, coercing);
    const content = this.#operation.requestBody?.content['application/json'].schema;
    if (content || body) check(`${this.route} body`, () => strict(content), body);
    return parameters;
  }

  reply(status: number, value: unknown): unknown {
    // Any operation may be denied or find nothing, and few say so.
    if ([403, 404].includes(status) && !this.#operation.responses[status]) return value;
    const { schema } = resolved(this.#operation.responses[status]).content['application/json'];
    const whole = filled(schema, value);
    check(`${this.route} ${status}`, () => strict(schema), whole);
    return whole;
  }
}
