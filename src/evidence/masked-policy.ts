import { EnvironmentError } from '../model/errors.js';
import type { Policy } from '../model/formats.js';
import { SECRET_FORMS } from './redactor.js';

type Variables = Readonly<Record<string, string>>;
type Rewrite = (text: string) => string;

/** `[redacted:NAME]`, or `[redacted:NAME:url]` for an encoded form. */
const REFERENCE = /\[redacted:(\w+)(?::(json|url|base64))?\]/g;

/** The policy as evidence stores it. In a command or a host, a secret variable's value gives way to its name. */
export function maskPolicy(policy: Policy, secrets: Variables, redact: Rewrite): Policy {
  const references = Object.entries(secrets)
    .flatMap(([name, value]) =>
      Object.entries(SECRET_FORMS).map(([form, encode]) => ({
        text: encode(value),
        reference: `[redacted:${name}${form === 'plain' ? '' : `:${form}`}]`,
      })),
    )
    .sort((a, b) => b.text.length - a.text.length);
  // The plain form comes first among equals, and a longer secret before one that it contains.
  const refer: Rewrite = (whole) =>
    references.reduce((masked, { text, reference }) => masked.replaceAll(text, reference), whole);
  return withCommands(maskTestNames(policy, redact), refer);
}

/** The stored policy as it must run, with the values that `env` has now. */
export function unmaskPolicy(policy: Policy, env: Variables, fixFor: (name: string) => string): Policy {
  return withCommands(policy, (text) =>
    text.replace(REFERENCE, (_, name: string, form: keyof typeof SECRET_FORMS = 'plain') => {
      const value = env[name];
      if (value !== undefined) return SECRET_FORMS[form](value);
      throw new EnvironmentError(`The recorded policy needs the value of ${name}, which the evidence does not hold.`, {
        fix: fixFor(name),
      });
    }),
  );
}

/** Reports are judged as they are stored, so the names that they are compared with must be masked alike. */
export function maskTestNames(policy: Policy, redact: Rewrite): Policy {
  const suites = policy.suites.map((suite) => ({ ...suite, name: redact(suite.name) }));
  return { ...policy, suites, known_failing: policy.known_failing.map(redact), flaky: policy.flaky.map(redact) };
}

/** The secrets to mask under a stored policy. One that it holds in the clear was not masked when it was launched. */
export function secretsUnder(stored: Policy, secrets: readonly string[]): string[] {
  const text = JSON.stringify(stored);
  return secrets.filter((secret) => !text.includes(secret));
}

function withCommands(policy: Policy, rewrite: Rewrite): Policy {
  const { setup, build, allow_hosts, suites, services } = policy;
  return {
    ...policy,
    ...(setup && { setup: rewrite(setup) }),
    ...(build && { build: rewrite(build) }),
    allow_hosts: allow_hosts.map(rewrite),
    suites: suites.map((suite) => ({ ...suite, test: rewrite(suite.test) })),
    services: services.map(({ name, run, ready }) => ({
      name: rewrite(name),
      run: rewrite(run),
      ...(ready !== undefined && { ready: rewrite(ready) }),
    })),
  };
}
