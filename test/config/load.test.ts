import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../src/config/load.js';
import { loadPreset } from '../../src/config/presets.js';
import { AllowList } from '../../src/gateway/allow-list.js';
import { matcher } from '../../src/model/globs.js';
import { tempDir, writeFiles } from '../support/temp.js';

const repo = tempDir();
writeFiles(repo, { '.git/HEAD': '', 'web/fixtures/a': '' });

/** The keys that have no default, then `more` from line 4 on. */
const read = (more = 'policy: { test: make test }', worker = 'claude') =>
  parseConfig(Buffer.from(`repo: ${repo}\nworker: ${worker}\nreviewer: none\n${more}\n`), '/state/relay.yaml');
const policyOf = (text: string) => read(`policy: ${text}`).policy;
const withPolicy = (more: string) => read(`${more}\npolicy: { preset: node }`);

test('all but the repository, the agents and a test command have defaults', () => {
  expect(read()).toMatchObject({
    main: 'main',
    integration: 'ready-for-main',
    concurrency: 3,
    sandbox: { driver: 'bwrap', memoryBytes: 4 * 2 ** 30 },
    policy: { suites: [{ test: 'make test', report: 'exit-code' }], tests: loadPreset('generic').tests, locked: [] },
    worker: { agent: 'claude', auth: 'api-key' },
    planner: { agent: 'claude' },
    acceptor: 'none',
    limits: { attempts: 3, reviewRounds: 3, timeoutMs: 7_200_000, stallMs: 600_000, usd: 10 },
    forge: { kind: 'none' },
  });
});

test('relay.yaml as people type it reads as the clean one', () => {
  const clean = read(`sandbox: { driver: docker, memory: 2GB, env: { PORT: "080" }, mounts: [${homedir()}/sdk] }
policy: { preset: go, allow_hosts: ["mirror.example.com:8443"], high_risk: ["auth/**"] }
limits: { review_rounds: 2, timeout: 90m, tokens: 5000000 }`);
  const typed = `\ufeff---
# Ours.
Repo: ${repo}/
Worker: { Agent: Claude }
reviewer: None
sandbox:
  driver: Docker # not bwrap
  memory: 2Gi
  env: { PORT: 080 }
  mounts: ~/sdk
policy:
  preset: Go
  allow-hosts: https://Mirror.example.com:8443/simple/
  highRisk: ./auth/
  known_failing:
limits: { review rounds: "2", timeout: 1h 30m, tokens: 5_000_000 }
`;
  expect(parseConfig(Buffer.from(typed.replaceAll('\n', '\r\n')), '/state/relay.yaml')).toEqual(clean);
  expect(clean).toMatchObject({ sandbox: { env: { PORT: '080' } }, limits: { timeoutMs: 5_400_000 } });
});

test.for([
  ['concurency: 2', ':4: concurency is not a known key. Did you mean concurrency?'],
  ['concurrency: 0', ':4: concurrency must be >= 1'],
  ['limits:\n  usd: 1,5', ':5: limits.usd must be a plain number'],
  ['limits: { usd: $10 }', 'must be a plain number'],
  ['limits: { timeout: 30 }', 'limits.timeout must be a time with its unit'],
  ['limits: { timeout: 2 fortnights }', 'must be a time with its unit'],
  ['limits: { stall: 30d }', 'may be 24d at most'],
  ['sandbox: { memory: 4096 }', 'sandbox.memory must be a size with its unit'],
  ['sandbox: { mounts: ["/a:/b"] }', 'must be one path'],
  ['sandbox: { env: { A-B: x } }', "sandbox.env.A-B must be a variable's name"],
  ['main: a..b', ':4: main is not a name that git allows'],
  ['integration: main', 'must differ from main'],
  ['integration: relay/next', 'may not be relay or lie under relay/'],
  ['forge: { kind: gitea, repo: a/b }', 'forge.url is missing'],
  ['forge: { kind: github, repo: shop }', 'forge.repo must be owner/name'],
  ['planner: { agent: command }', 'planner.run is missing'],
  ['planner: { agent: codex, run: x }', 'planner.run is for a command or acp agent'],
  ['planner: { agent: codex, api: openai }', 'planner.api is for a command or acp agent'],
  ['planner: { agent: acp, run: x, base_url: "http://a.example" }', 'planner.base_url needs `api`'],
  ['planner: { agent: acp }', 'planner.run is missing'],
  ['planner: { agent: claude, args: --max-turns 50 }', 'planner.args[0] would be one argument'],
  ['planner: strnog\nagents: { strong: claude }', 'Did you mean strong?'],
  ['agents: { claude: codex }', 'agents.claude has a meaning of its own'],
  ['planner: { agent: codex, base_url: example.com }', 'must start with https://'],
])('%j is refused', ([line, message]) => {
  expect(() => withPolicy(line)).toThrow(message);
});

test('a key pasted in place of its variable is refused without being printed', () => {
  expect(() => read(undefined, '{ agent: claude, api_key_env: made-up-key }')).toThrow(
    /^\/state\/relay.yaml:2: worker.api_key_env must be a variable's name, such as MY_KEY.$/,
  );
});

describe('policy', () => {
  // Decisions only: nothing here opens a connection.
  test.for([
    ['10.1.0.0/16', '10.1.2.3', '10.2.2.3', 443],
    ['10.1.0.0/16:443', '10.1.2.3', '10.1.2.3', 80],
    ['FD00::/16', 'fd00::1', 'fd01::1', 443],
    ['[fd00::/16]:443', 'fd00::1', 'fd00::1', 80],
  ] as const)('allow_hosts takes the range %s', ([range, inside, outside, port]) => {
    const list = new AllowList(policyOf(`{ test: make, allow_hosts: ["${range}"] }`).allow_hosts);
    const refusal = (host: string, port: number) =>
      list.refuseName({ host, port }) ?? list.refuseAddress({ host, port }, host);
    expect([refusal(inside, 443), refusal(outside, port)]).toEqual([undefined, expect.any(String)]);
  });

  test.for(['10.0.0.0/33', '10/8', 'fd00::/129', 'fd00::/8:443', 'example.com/8'])(
    'allow_hosts refuses %s',
    (entry) => {
      expect(() => policyOf(`{ test: make, allow_hosts: ["${entry}"] }`)).toThrow('must be one host or range');
    },
  );

  test("lists extend a preset's, and other keys replace its", () => {
    const preset = loadPreset('node');
    expect(policyOf('{ preset: node, locked: Dockerfile, setup: ./install, test: ./check }')).toMatchObject({
      locked: [...preset.locked, 'Dockerfile'],
      tests: preset.tests,
      setup: './install',
      suites: [{ test: './check', report: 'junit' }],
    });
    expect(policyOf('{ preset: node, setup: none }')).not.toHaveProperty('setup');
  });

  test('a policy needs a test command, which holds no no-break space', () => {
    expect(() => policyOf('{ preset: generic }')).toThrow('policy.test is missing');
    expect(() => policyOf('{ test: make\u00a0test }')).toThrow('policy.test holds a no-break space');
  });

  test("a lint suite is added to the preset's tests, and a suite with a report stands in for them", () => {
    const names = (suites: string) => policyOf(`{ preset: node, suites: ${suites} }`).suites.map(({ name }) => name);
    expect(names('[{ name: lint, command: make lint }]')).toEqual(['tests', 'lint']);
    expect(names('[{ folder: a }, { folder: a }]')).toEqual(['a', 'a-2']);
  });

  test("a suite's preset holds within its folder", () => {
    const policy = policyOf('{ suites: [{ folder: "[api]", preset: go }, { folder: web, preset: vitest }] }');
    const paths = ['[api]/go.mod', 'a/go.mod', 'web/go.mod', 'web/package.json'];
    expect(paths.filter(matcher(policy.locked))).toEqual(['[api]/go.mod', 'web/package.json']);
    expect(policy.setup).toMatch(/cd '\.\/\[api\]'.*go mod download.*cd \.\/web.*npm ci/s);
  });

  test("a folder of the repository is the project, and a folder's name stands for its files", () => {
    const text = `repo: ${join(repo, 'web')}\nworker: codex\nreviewer: none\npolicy: { test: x, tests: fixtures }`;
    expect(parseConfig(Buffer.from(text), '/relay.yaml')).toMatchObject({
      repo,
      policy: { folder: 'web', tests: ['fixtures/**'] },
    });
  });

  test.for(['node', 'vitest', 'jest', 'pytest', 'go', 'cargo', 'generic'])(
    'the %s preset locks CI workflows, attributes and agent settings',
    (name) => {
      const steering = ['.github/workflows/new.yml', 'src/.gitattributes', 'a/.claude/settings.json', 'AGENTS.md'];
      const paths = [...steering, 'src/a.c', 'README.md'];
      expect(paths.filter(matcher(loadPreset(name).locked))).toEqual(steering);
    },
  );
});

test.for([
  ['policy:\n  test: make\n  locked:\n    - !docs/**', ':7: policy.locked[0] starts with "!"'],
  ['policy:\n  test: make\n  locked:\n    - a.json\n     - b.json', ':7: policy.locked[0] takes in the item below it'],
  ['policy:\n  test: make\n  high_risk: pay.js auth.js', ':6: policy.high_risk[0] holds a space'],
  ['policy:\n  test: make\n    make check', ':5: policy.test goes on in the next line'],
  ['policy:\n  test: make\n  setup: npm ci\n    npm run build', ':6: policy.setup goes on in the next line'],
  ['policy:\n  test: make\n  known_failing: [adds 1,000]', ':6: policy.known_failing[0] ends at a comma'],
  ['policy:\n  test: make\n  flaky:\n    - parses #hash', ':7: policy.flaky[0] stops at "#hash"'],
  ['policy: { test: make }\nsandbox: { env: { HOSTS: a,b } }', ':5: sandbox.env.b has no value'],
  ['policy: { test: make }\nsandbox:\n  env:\n    MODE: null', ':7: sandbox.env.MODE is null'],
  ['policy: { test: make }\nsandbox: { mounts: [~] }', ':5: sandbox.mounts[0] is ~'],
])('%j is refused, not misread', ([text, message]) => {
  expect(() => read(text)).toThrow(`relay.yaml${message}`);
});

test("the refusal of a variable's value does not repeat it", () => {
  const text = 'sandbox:\n  env:\n    TOKEN: made #up-secret';
  expect(() => withPolicy(text)).toThrow(/^\/state\/relay.yaml:6: sandbox.env.TOKEN stops at "#", which/);
});

test('agents are named once and used by name, with keys of their own, and the worker may be a list', () => {
  const agents =
    'agents: { cheap: { agent: Claude, model: haiku, effort: low }, own: { agent: acp, bin: ./tools/my agent } }';
  const config = read(`${agents}\npolicy: { preset: node }`, '[cheap, { agent: cheap, model: opus }, codex, own]');
  expect(config.workers).toMatchObject([
    { agent: 'claude', model: 'haiku' },
    { agent: 'claude', model: 'opus', effort: 'low' },
    { agent: 'codex' },
    { agent: 'acp', run: "'my agent'", bin: '/state/tools/my agent' },
  ]);
  expect([config.worker, config.planner, config.limits.attempts]).toEqual([config.workers[0], config.workers[3], 4]);
  expect(() => read(undefined, '[claude, { model: opus }]')).toThrow('worker[1].agent is missing');
  expect(() => read(undefined, '[]')).toThrow('worker is empty');
});
