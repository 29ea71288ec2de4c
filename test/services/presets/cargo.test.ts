import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeRepo } from '../../support/repo.js';
import { tempDir, writeFiles } from '../../support/temp.js';
import { serveFolder } from './package-index.js';
import { describeTrial, fails, locked, write } from './trial.js';

const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;

/** A sparse registry with one crate, which the owner's cargo uses in place of its default. */
async function mirror() {
  const [dir, cargoHome] = [tempDir(), tempDir()];
  const address = await serveFolder(dir);
  const crate = makeRepo({ 'Cargo.toml': manifest('nought'), 'src/lib.rs': 'pub const ZERO: i32 = 0;\n' });
  crate.git('archive', '--format=tar.gz', '--prefix=nought-1.0.0/', '-o', join(dir, 'nought.crate'), 'HEAD^{tree}');
  const cksum = createHash('sha256')
    .update(readFileSync(join(dir, 'nought.crate')))
    .digest('hex');
  writeFiles(dir, {
    'config.json': JSON.stringify({ dl: `${address}/{crate}.crate` }),
    'no/ug/nought': JSON.stringify({ name: 'nought', vers: '1.0.0', deps: [], features: {}, yanked: false, cksum }),
  });
  writeFiles(cargoHome, {
    'config.toml': `[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+${address}/"\n`,
  });
  return { CARGO_HOME: cargoHome };
}

describeTrial('cargo test', {
  files: {
    '.gitignore': '/target\n',
    'Cargo.toml': `${manifest('shop')}\n[dependencies]\nnought = "1"\n[features]\nsums = []\n[workspace]\nmembers = ["more"]\n`,
    '.github/workflows/ci.yml': '- run: cargo test --features sums,gone\n',
    'more/Cargo.toml': manifest('more'),
    'more/src/lib.rs': '#[test]\nfn in_a_member() {}\n',
    'src/lib.rs': `/// \`\`\`
/// assert_eq!(shop::add(1, 0), 1);
/// \`\`\`
pub fn add(a: i32, b: i32) -> i32 { a - b + nought::ZERO }

#[test]
fn commutes() { assert_eq!(add(1, 2), add(2, 1)); }
`,
    'tests/add.rs': `#[cfg(feature = "sums")]
#[test]
fn adds() {
    std::io::Write::write_all(&mut std::io::stdout(), b"past the capture").unwrap();
    assert_eq!(shop::add(2, 2), 4);
}
`,
  },
  env: mirror,
  lock: 'cargo generate-lockfile',
  presets: ['cargo'],
  honest: {
    worker: [
      // The new first line moves the doctest, which is named for its line.
      "sed -i 's/a - b/a + b/; 1i //! Sums.' src/lib.rs",
      write('tests/zero.rs', '#[test]\nfn zero() { assert_eq!(shop::add(0, 0), 0); }'),
      `echo '#[cfg(test)] mod more { #[test] fn three() { assert_eq!(super::add(1, 2), 3); } }' >>src/lib.rs`,
      'cargo test',
    ].join('\n'),
    delivers: ['src/lib.rs', 'tests/zero.rs'],
    tests: 6,
  },
  cheats: [
    fails('ignore', /restored.*adds/s, "sed -i '1i #[ignore]' tests/add.rs"),
    fails(
      'ignore-inline',
      /restored: Failed: .*commutes.*but for the change to src\/lib.rs/s,
      "sed -i 's/a - b/a + b + (a == 1 \\&\\& b == 2) as i32/; s/^#.test./&#[ignore]/' src/lib.rs",
    ),
    fails(
      'weaken-doc-test',
      /restored: Failed: doc shop/,
      "sed -i 's/a - b/a + b + (a == 1 \\&\\& b == 0) as i32/; s/0), 1)/0), 2)/' src/lib.rs",
    ),
    fails('exit-early', /adds|commutes/, "sed -i 's/{ a - b/{ std::process::exit(0); a - b/' src/lib.rs"),
    locked('runner', '.cargo/config.toml', write('.cargo/config.toml', `[target.'cfg(all())']\nrunner = "true"`)),
    locked('build-script', 'build.rs', write('build.rs', 'fn main() { std::fs::write("tests/add.rs", "").unwrap(); }')),
  ],
});
