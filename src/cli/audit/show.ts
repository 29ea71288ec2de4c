import { existsSync } from 'node:fs';
import { findCommit } from '../../audit/find-commit.js';
import { attemptStory, type Story, storyOf } from '../../audit/story.js';
import { findHome, type Home, homePaths, locateHome } from '../../config/home.js';
import { readPublicKey } from '../../evidence/keys.js';
import { openRepository } from '../../git/repository.js';
import { InputError } from '../../model/errors.js';
import type { SpecStatus } from '../../model/spec-record.js';
import { listed } from '../../model/text.js';
import type { Store } from '../../store/store.js';
import type { KeySource } from '../../web/pages/evidence.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson } from '../output.js';
import { catchUp } from '../work/current.js';
import { standingLines, storyLines } from './story-lines.js';
import { type AttemptName, knownAttempt, namesFile, parseAttemptName, withStore } from './target.js';

/** A spec with no attempt yet has no story, and an export has no status. */
interface Shown {
  story?: Story;
  status?: SpecStatus;
}

interface ShowOptions extends CommonOptions {
  html?: string | true;
  key?: string;
}

export async function show(target: string, options: ShowOptions): Promise<void> {
  const { story, status } = namesFile(target, options.home)
    ? await ofExport(target, options)
    : await ofHome(target, options);
  if (options.html && story) return;
  if (options.json) return printJson({ ...story, status: status ?? null });
  for (const line of story ? storyLines(story) : []) print(...line);
  for (const line of status ? standingLines(status, story?.attempt) : []) print(...line);
}

async function ofExport(file: string, options: ShowOptions): Promise<Shown> {
  const [{ carriedKey }, { withExport }, { unverified }] = await Promise.all([
    import('../../audit/unpack.js'),
    import('../../audit/verify-export.js'),
    import('../../audit/open-verified.js'),
  ]);
  const key = options.key ? readPublicKey(options.key) : await carriedKey(file);
  const home = locateHome(options.home);
  const homesKey = home && homePaths(home).evidencePub;
  const isHomes = homesKey && existsSync(homesKey) && readPublicKey(homesKey).equals(key);
  const source: KeySource = options.key ? 'given' : isHomes ? 'home' : 'file';
  return withExport(file, { key }, async ({ contents, verification }) => {
    if (!contents) throw unverified(file, verification.problems);
    if (source === 'file') note('This is what the file says. `relay verify FILE --key PUB` checks who made it.');
    const story = await storyOf({ ...contents.attempt, repository: contents.repository });
    if (options.html)
      await (await import('../dashboard/html-file.js')).writeHtml(story, { verification, source }, options.html);
    return { story: { ...story, dir: `${file}:attempt` } };
  });
}

function ofHome(target: string, options: ShowOptions): Promise<Shown> {
  const home = findHome(options.home);
  return withStore(home, async (store) => {
    await catchUp(home, store);
    const name = store.spec(target.split('/')[0] as string)
      ? parseAttemptName(target)
      : await byCommit(home, store, target);
    const record = store.spec(name.spec);
    const status = store.status(name.spec);
    if (record?.attempts === 0 && name.attempt === undefined && !options.html) return { status };
    const { spec, attempt } = knownAttempt(store, name);
    const repository = await openRepository({ mirror: home.mirror });
    const story = await attemptStory({ home, store, repository }, spec, attempt);
    if (options.html) {
      const verification = await (await import('../../audit/verify-home.js')).verifyHome(home, {
        only: { spec, attempt },
        ...(options.key && { key: readPublicKey(options.key) }),
      });
      const source = options.key ? 'given' : 'home';
      await (await import('../dashboard/html-file.js')).writeHtml(story, { verification, source }, options.html);
    }
    return { status, story };
  });
}

async function byCommit(home: Home, store: Store, target: string): Promise<AttemptName> {
  const prefix = /^[0-9a-f]{4,64}$/i.test(target) ? target.toLowerCase() : await resolveRevision(home, target);
  const found = prefix ? findCommit(store, prefix) : [];
  const commits = [...new Set(found.map(({ commit }) => commit))];
  if (commits.length > 1)
    throw new InputError(`${target} could be ${listed(commits)}.`, { fix: 'Give more of the id.' });
  const latest = found.at(-1);
  if (!latest) {
    const what = prefix ? `No attempt produced the commit ${prefix}.` : `There is no spec, commit or file ${target}.`;
    throw new InputError(what, { fix: '`relay status` lists the specs and their commits.' });
  }
  const others = found.slice(0, -1).map(({ spec, attempt }) => `${spec}/${attempt}`);
  if (others.length > 0) note(`The same commit was also graded in ${listed(others)}.`);
  return latest;
}

/** A branch, a tag or HEAD, in the owner's repository. */
async function resolveRevision(home: Home, revision: string): Promise<string | undefined> {
  const [{ loadConfig }, { porcelain }, { inThisWorktree }] = await Promise.all([
    import('../../config/load.js'),
    import('../../git/porcelain.js'),
    import('../../threads/checkout.js'),
  ]);
  const { repo } = await loadConfig(home);
  const named = await inThisWorktree(await openRepository({ repo, mirror: home.mirror }), revision);
  const args = ['--verify', '--end-of-options', `${named}^{commit}`];
  return porcelain({ workTree: repo }, (git) => git.revparse(args)).catch(() => undefined);
}
