import { posix } from 'node:path';
import type { SuiteSection } from '../model/formats.js';
import type { Folder } from './project/folder.js';
import { optionsIn, runsOf } from './project/shell.js';
import { entriesOf, tomlAt } from './project/toml.js';
import { pinnedVersions, versionIn } from './project/versions.js';
import { AWK_XML, readAwkReport } from './reports/awk.js';
import type { Detection, Ecosystem, Failure, Remedy, TestRunner, Wanted } from './runner.js';

const USUAL = 'cargo test --workspace';

/** rustup cannot install a pinned toolchain from a sandbox. `relay doctor` names the difference. */
const CHOOSE_TOOLCHAIN = `cargo --version >/dev/null 2>&1 || export RUSTUP_TOOLCHAIN="$(rustup default | cut -d' ' -f1)"`;

/**
 * Stable Rust has no report but its text, into which a test may print at any place. So each target's results are checked
 * against its own totals and its list of failures. A test in which the process ends has failed.
 */
const TO_JUNIT = String.raw`
  ${AWK_XML}
  function started(  name) {
    if (!match($0, /test [^ ]+( - .*)? \.\.\. /) && !match($0, /^test .* \.\.\. /)) return 0
    name = substr($0, RSTART + 5); sub(/ \.\.\. .*/, "", name)
    midline[++count] = RSTART > 1; said[count] = substr($0, RSTART + length(name) + 10) "\n"
    sub(/ - should panic$/, "", name); names[count] = name
    return 1
  }
  function finish(  at, body, pass, name) {
    for (at = count; at > 0 && count - dropped > planned; at--) if (ended && midline[at]) { drop[at] = 1; dropped++ }
    for (pass = 1; pass <= 2; pass++) for (at = 1; at <= count && (ignored > 0 || !ended); at++)
      if (!(at in skip) && said[at] ~ (pass == 1 || !ended ? "^ignored[,\n]" : "ignored")) { skip[at] = 1; ignored-- }
    for (at = 1; at <= count; at++) {
      body = names[at] in failed || said[at] ~ /^FAILED\n/ || (!ended && said[at] !~ /^ok\n/) ? "<failure/>" : ""
      if (at in skip && !(names[at] in failed)) body = "<skipped/>"
      name = names[at]; sub(/ \(line [0-9]+\)/, "", name)
      if (!(at in drop)) print "<testcase classname=\"" xml(target) "\" name=\"" xml(name) "\">" body "</testcase>"
    }
    count = planned = dropped = ignored = ended = quoting = open = 0
    split("", skip); split("", drop); split("", failed)
  }
  BEGIN { print "<testsuites><testsuite>" }
  /\.\.\. +(Running|Doc-tests) / { started() }
  /     Running .*\(.*-[0-9a-f]+\)$/ { finish(); target = $NF; sub(/.*\//, "", target); sub(/-[0-9a-f]+\)$/, "", target); target = $(NF - 1) " " target; next }
  /   Doc-tests [^ ]+$/ { finish(); target = "doc " $NF; next }
  /^error(\[E[0-9]+\])?: |^ +--> / && !open && length(errors) < 1500 { errors = errors $0 "\n" }
  /^error: could not compile / && !open && !broken++ { print "<testcase name=\"[build failed]\"><failure>" xml(errors) "</failure></testcase>" }
  /running [0-9]+ tests?$/ && !open { finish(); planned = $(NF - 1) + 0; open = 1; next }
  /^test result: / && open && $4 + $6 + $8 + $10 == planned && count >= planned { ended = 1; ignored = $8 + 0; open = 0; next }
  /^(failures|successes):$/ && open && count >= planned { quoting = 1; listing = /^f/; split("", failed) }
  quoting { if (open && listing && /^    [^ ]/) failed[substr($0, 5)] = 1; next }
  ended || started() { next }
  count && (length(said[count]) < 200 || /ignored/) { said[count] = substr(said[count], 1, 200) $0 "\n" }
  END { finish(); print "</testsuite></testsuites>" }
`;

/** Leaves out each feature that no manifest of this commit has, since cargo would refuse to start. */
function withDeclaredFeatures(command: string): string {
  const declared = String.raw`declared() {
  for name; do ! git grep -qE "^\"?${'$'}{name##*/}\"? *[=.]|\.${'$'}{name##*/}]" -- '*Cargo.toml' || printf '%s,' "$name"; done
}`;
  const filtered = command.replace(
    /(?<=--features )\w[\w,/-]*(?!\S)/g,
    (list) => `"$(declared ${list.replaceAll(',', ' ')})"`,
  );
  return filtered === command ? command : `${declared}\n${filtered}`;
}

/** Code that does not compile is the worker's to mend. */
function installFor(runner: string): string {
  return `cargo fetch && { ${runner} --no-run || true; }`;
}

const cargo: TestRunner = {
  extends: 'common',
  // The dependencies stay built. The project's own crates do not, since cargo trusts the times of files.
  setup: (install = installFor(USUAL)) => `${CHOOSE_TOOLCHAIN}
{ ${withDeclaredFeatures(install)}
} || exit
crates=$(cargo tree --offline --workspace --depth 0 --prefix none) || exit
cargo clean --offline $(echo "$crates" | awk 'NF { print "-p", $1 }')
`,
  setup_derives: false,
  usual: USUAL,
  test: (runner = USUAL) => `${CHOOSE_TOOLCHAIN}
export CARGO_NET_OFFLINE=true
log=$(mktemp)
${withDeclaredFeatures(runner.replace(/\bcargo (?:\+\S+ )?test\b/, '$& --no-fail-fast --color never'))} >"$log" 2>&1
status=$?
cat "$log"
awk '${TO_JUNIT}' "$log" >"$RELAY_REPORT"
exit $status
`,
  report: 'junit',
  setup_inputs: ['**/{Cargo.toml,Cargo.lock,rust-toolchain,rust-toolchain.toml}', '**/.cargo/**'],
  tests: ['**/{tests,benches,snapshots,testdata}/**', '**/{tests,*_test,*_tests}.rs'],
  locked: [
    '**/{Cargo.toml,Cargo.lock,rust-toolchain,rust-toolchain.toml,build.rs}',
    '**/.cargo/**',
    '**/.config/nextest.toml',
  ],
  readers: [readAwkReport],
};

/** Setup must build for the very command that the tests run. */
function running(runner: string): Pick<SuiteSection, 'install' | 'runner'> {
  return runner === USUAL ? { install: undefined, runner: undefined } : { install: installFor(runner), runner };
}

/** Every feature that some run of CI turns on, since a test behind one that is off proves nothing. */
function ciFeatures(folder: Folder): string[] {
  const runs = runsOf(folder.ci, /^cargo (?:test|nextest|llvm-cov|hack)$/).filter(
    ({ words }) => !words.some((word) => /^(?:-p|--(?:package|manifest-path|target))(?:=|$)/.test(word)),
  );
  if (!/^\[(?:features|workspace)\]|optional *= *true/m.test(folder.read('Cargo.toml'))) return [];
  const words = runs.flatMap((run) => run.words);
  const namesAfter = (option: RegExp): string[] =>
    optionsIn(words, /^$/, option).flatMap((word) => word.replace(/^-[\w-]+=?/, '').match(/\w[\w/-]*/g) ?? []);
  const isAll = words.some((word) => /^--(?:all-features|each-feature|feature-powerset)$/.test(word));
  const declared = featuresOf(folder);
  const excluded = namesAfter(/^--(?:exclude-features|skip)$/).filter((name) => declared.includes(name));
  excluded.push(...nightlyFeatures(folder));
  if (isAll && excluded.length === 0) return ['--all-features'];
  const names = isAll ? declared : namesAfter(/^(?:-F|--features)$/);
  const stable = [...new Set(names)].filter((name) => !/nightly|unstable/.test(name) && !excluded.includes(name));
  return stable.length > 0 ? ['--features', stable.join(',')] : [];
}

/** Those that turn on an unstable feature of the language. */
function nightlyFeatures(folder: Folder): string[] {
  const uses = folder.read('src/lib.rs').matchAll(/#!\[cfg_attr\(\s*feature *= *"([\w-]+)",\s*feature\(/g);
  return [...uses].map(([, name]) => name as string);
}

function featuresOf(folder: Folder): string[] {
  return entriesOf(tomlAt(folder, 'Cargo.toml', 'features')).flatMap(([name]) => (/^\w[\w-]*$/.test(name) ? name : []));
}

function detect(folder: Folder): Detection | undefined {
  if (!folder.has('Cargo.toml')) return undefined;
  // Clippy is left out: each release finds new faults in old code.
  const checksFormat = runsOf(folder.ci, /^cargo fmt$/).some(({ words }) => words.includes('--check'));
  const name = posix.join(folder.path, 'fmt');
  const runner = [USUAL, ...ciFeatures(folder)].join(' ');
  // The install at the top does not serve a crate outside its workspace.
  const install = folder.project?.has('Cargo.toml') && { install: installFor(runner) };
  return {
    suites: [
      { preset: 'cargo', ...running(runner), ...install },
      ...(checksFormat ? [{ name, test: 'cargo fmt --all --check', lint: true }] : []),
    ],
  };
}

function remedies(folder: Folder, { runner = USUAL, install }: SuiteSection, { stage, log }: Failure): Remedy[] {
  const fallback = 'export CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS=fallback';
  if (/requires rustc|feature `edition\d+` is required/.test(log) && !folder.has('Cargo.lock')) {
    const why = 'The newest dependencies need a newer Rust.';
    if (!install?.includes(fallback))
      return [{ why, suite: { install: `${fallback}; ${install ?? installFor(runner)}` } }];
  }
  if (stage !== 'tests' || !/^error: (?:could not compile|failed to|none of|the package)/m.test(log)) return [];
  const features = featuresOf(folder);
  const stable = features.filter((name) => !/nightly|unstable|^default$|^_|rustc|bench|simd|special/.test(name));
  const tries: [applies: boolean, why: string, command: string][] = [
    [
      /#!?\[(?:deny|forbid)\(|-D [a-z-]+` implied/.test(log) && !runner.includes('RUSTFLAGS'),
      "This Rust warns of more than the project's did.",
      `RUSTFLAGS=--cap-lints=warn ${runner}`,
    ],
    [
      /E0554|nightly/.test(log) && stable.length > 0 && stable.length < features.length,
      'Some features need a nightly Rust.',
      runner.replace('--all-features', `--features ${stable.join(',')}`),
    ],
    [true, 'Not all features build here.', runner.replace(/ --(?:all-features|features \S+)/, '')],
    [!runner.includes('features'), 'The tests need the features.', `${runner} --all-features`],
    [/^\[workspace/m.test(folder.read('Cargo.toml')), 'Not all crates build here.', runner.replace(' --workspace', '')],
    [/\(example "/.test(log) && !runner.includes('--tests'), 'An example does not build here.', `${runner} --tests`],
  ];
  return tries.flatMap(([applies, why, command]) =>
    applies && command !== runner ? { why, suite: running(command) } : [],
  );
}

export const cargoEcosystem: Ecosystem = {
  runners: { cargo },
  manifest: /^Cargo\.toml$/,
  detect,
  covers: (outer, inner) =>
    Boolean(tomlAt(outer, 'Cargo.toml', 'workspace')) ||
    !inner.files.some((file) => /\.rs$/.test(file) && inner.read(file).includes('#[test]')),
  remedies,
  causes: [
    {
      kind: 'toolchain',
      pattern: /requires rustc (\d[\d.]*\d)|feature `edition(\d+)` is required/,
      say: ([, version, edition]) => `A crate needs Rust ${version ?? edition}, and the sandbox's is older.`,
    },
    {
      kind: 'toolchain',
      pattern: /may not be used on the stable release channel/,
      say: () => "The code needs a nightly Rust, and the sandbox's is stable.",
    },
    { kind: 'program', pattern: /linker `(\S+)` not found/, say: ([, name]) => `The sandbox has no linker (${name}).` },
  ],
  toolchain: {
    name: 'Rust',
    probe: 'rustc --version',
    wanted(folder): Wanted[] {
      const setting = (source: string, key: string): Wanted => ({
        source,
        version: versionIn(new RegExp(`^${key} *= *["'](\\d.*)`, 'm').exec(folder.read(source))?.[1]),
      });
      const plain = { source: 'rust-toolchain', version: /^[\d.]+/.exec(folder.read('rust-toolchain'))?.[0] };
      const pinned = [setting('rust-toolchain.toml', 'channel'), plain, ...pinnedVersions(folder, [], 'rust')];
      return [setting('Cargo.toml', 'rust-version'), ...pinned];
    },
  },
};
