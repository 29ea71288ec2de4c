import { pathToFileURL } from 'node:url';
import { stringify } from 'yaml';
import { AGENT_NAMES } from '../../config/agents.js';
import type { Detected } from '../../config/detect.js';
import { packagePath } from '../../host/package.js';
import type { Committer } from '../../model/config.js';

export interface ConfigFacts extends Partial<Detected> {
  /** The project keeps its policy in this file. */
  teamFile?: string;
  repo: string;
  folder: string;
  main: string;
  allowHosts: string[];
  worker: { agent: string; base_url?: string };
  reviewer: { agent: string; base_url?: string };
  /** The owner's own, from git. */
  committer: Committer;
}

/** Any value, on one line. */
function inline(value: unknown): string {
  const options = { collectionStyle: 'flow', lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true } as const;
  return stringify(value, options).trimEnd();
}

function schemaLine(name: string): string {
  return `# yaml-language-server: $schema=${pathToFileURL(packagePath('schemas', `${name}.json`))}`;
}

/** High risk, so that no grant launches it before it is filled in. */
export function specTemplate(id: string): string {
  return `${schemaLine('spec')}
id: ${inline(id)}
goal: Say in one sentence what is true afterwards.
done:
  - Give one criterion a line, each one that a reviewer can check.
risk: high # low | default | high. A grant can launch low and default as soon as you save.
scope: ["src/**", "test/**"] # a change outside these fails

# context: |
#   Free text for the worker.
# may_change: [package.json] # locked files or installed tests that this spec may alter
# worker: strong # one of the \`agents\` in relay.yaml
# proof: none # for a refactoring or a dependency bump; otherwise a test must go from red to green
# tests: # new test files; at least one test or check must fail before the change
#   - path: test/example.test.js
#     hidden: false
#     content: |
#       ...
# checks: # commands on the candidate, judged outside the sandbox
#   - { run: "node cli.js 2 2", stdout: "4\\n", hidden: true }
# depends_on: [another-spec]
`;
}

export function configTemplate(facts: ConfigFacts): string {
  const { folder, preset, install, runner, test, report, build, suites = [] } = facts;
  const own = [
    folder && `folder: ${inline(folder)} # the project; globs and commands start here`,
    `allow_hosts: ${inline(facts.allowHosts)} # what setup and the worker may reach; tests reach nothing`,
  ];
  const policy = facts.teamFile
    ? [`file: ${facts.teamFile} # the rest is read from the base, once you have signed it`, ...own]
    : [
        own[0],
        preset && `preset: ${preset} # the test runner; lists below extend it`,
        install && `install: ${inline(install)} # within the preset's setup; cached`,
        "# setup: ./install-dependencies # replaces the preset's; cached",
        build
          ? `build: ${inline(build)} # runs offline before the tests`
          : '# build: make # runs offline before the tests',
        runner && `runner: ${inline(runner)} # the preset adds the reporter`,
        test && `test: ${inline(test)}`,
        report &&
          `report: ${report} # junit | tap, written to $RELAY_REPORT; exit-code cannot tell that a test went missing`,
        suites.length > 0 && 'suites:',
        ...suites.map((suite) => `  - ${inline(suite)}`),
        own[1],
        `tests: ${inline(facts.tests ?? [])} # restored for grading`,
        `locked: ${inline(facts.locked ?? [])} # a candidate may not add, change or delete these`,
        'high_risk: [] # a spec whose scope reaches these always needs its own approval',
        'known_failing: [] # test ids that need not pass; `relay doctor` finds them',
      ];
  return `${schemaLine('relay')}
# \`relay check .relay/relay.yaml\` shows this file with the preset and the defaults filled in.
repo: ${inline(facts.repo)}
main: ${inline(facts.main)} # your branch
integration: ready-for-main # where passing work collects
concurrency: 3
sandbox: { driver: bwrap } # bwrap | docker | kubernetes; also image, memory, cpus, pids, disk, mounts, env

policy:
${policy.flatMap((line) => (line ? `  ${line}` : [])).join('\n')}

worker: ${inline(facts.worker)} # ${AGENT_NAMES.join(' | ')}, or a list; also model, effort, instructions, settings
reviewer: ${inline(facts.reviewer)} # or the word none, which the evidence records
limits: { attempts: 3, review_rounds: 3, timeout: 2h, stall: 10m, usd: 10 }
commits: ${inline({ ...facts.committer, sign: false })} # whom the commits are by; true signs them with a key of Relay's own

# forge: { kind: github, repo: owner/name, token_env: GITHUB_TOKEN } # for pull requests; also checks, may_skip, intake
# notify: { webhook_env: RELAY_WEBHOOK }
`;
}
