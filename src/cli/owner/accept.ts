import { findHome, type Home } from '../../config/home.js';
import { loadConfig } from '../../config/load.js';
import { daemonStatus } from '../../daemon/heartbeat.js';
import { settle } from '../../daemon/settle.js';
import { changesBetween, diffText } from '../../git/diff.js';
import { openRepository } from '../../git/repository.js';
import { redactorFor } from '../../jobs/session.js';
import type { Acceptable } from '../../model/attempt-ending.js';
import { Refusal } from '../../model/errors.js';
import { describeExceptions, makesHighRisk } from '../../model/exceptions.js';
import { statusOf } from '../../model/spec-record.js';
import { oneLine } from '../../model/text.js';
import type { Store } from '../../store/store.js';
import { openStore } from '../../store/store.js';
import { diffLines, type Line } from '../audit/lines.js';
import type { CommonOptions } from '../command.js';
import { note, print, printJson, styled } from '../output.js';
import { catchUp, knownSpec } from '../work/current.js';
import { confirmSigning } from './approve.js';
import { lifetimeOf, type SigningOptions, signStatement } from './sign.js';
import { keepWaiver } from './waive.js';

type AcceptOptions = CommonOptions & SigningOptions & { reason: string; yes?: boolean };

export async function accept(ids: string[], options: AcceptOptions): Promise<void> {
  lifetimeOf(options);
  const home = findHome(options.home);
  const store = openStore(home.database);
  await catchUp(home, store);
  for (const id of new Set(ids)) await acceptOne(home, store, id, options);
  const specs = ids.map((id) => statusOf(knownSpec(store, id)));
  if (options.json) printJson(ids.length === 1 ? specs[0] : { specs });
  if (!daemonStatus(home, store).running) note('No daemon is running. `relay daemon` starts one.');
}

async function acceptOne(home: Home, store: Store, id: string, options: AcceptOptions): Promise<void> {
  const { acceptable, state, inbox } = knownSpec(store, id);
  if (state !== 'blocked' || !acceptable) {
    throw new Refusal(`${id} is ${state}, and has nothing to accept.`, {
      fix: `Only work that passes as it stands can be accepted. \`relay show ${id}\` tells where it stands.`,
    });
  }
  if (!inbox.sha256) throw new Refusal(`${inbox.file} is gone from the inbox.`, { fix: 'Put it back.' });

  const { attempt, exceptions } = acceptable;
  note(styled('bold', `${id}/${attempt}`), ' passes as it stands. This is in its way:');
  for (const line of await whatIsInTheWay(home, acceptable)) note(...line);
  await confirmSigning(`Accept ${describeExceptions(exceptions)}?`, options);
  const claims = { spec: id, sha256: inbox.sha256, exceptions, reason: options.reason };
  const { signed, signer } = await signStatement(home, 'acceptance', claims, options);
  await keepWaiver(home, id, 'acceptance', exceptions, signed);
  store.apply(id, { type: 'accepted', attempt });
  settle(store);

  const record = knownSpec(store, id);
  if (!options.json) print(`Accepted ${describeExceptions(exceptions)} as ${signer}. ${id} is ${record.state}.`);
  if (makesHighRisk(exceptions)) note(`No grant merges such work: once it has passed, run \`relay merge ${id}\`.`);
}

/** From git's objects, and whole: the diff in the evidence is cut short, and all of this is about to be signed. */
async function whatIsInTheWay(home: Home, { base, commit, exceptions, secrets }: Acceptable): Promise<Line[]> {
  const [repository, redact] = await Promise.all([
    openRepository({ mirror: home.mirror }),
    loadConfig(home).then(redactorFor),
  ]);
  const lines: Line[] = [];
  const part = (heading: string, body: Line[]): void => void lines.push([], [styled('bold', heading)], ...body);
  const indented = (text: string): Line => [`    ${oneLine(redact(text), 1000)}`];
  for (const { kind, paths } of exceptions) {
    if (kind === 'files') {
      const diff = redact(String(await diffText(repository, base, commit, paths)));
      part('It changes installed tests or locked files:', diffLines(diff));
    } else if (kind === 'secrets') {
      part(
        'It adds what looks like a secret, which would be pushed with it:',
        secrets
          .filter(({ path }) => paths.includes(path))
          .map(({ path, line, kind }) => indented(`${path}:${line} (${kind})`)),
      );
    } else {
      const changed = (await changesBetween(repository, base, commit)).map(({ path }) => indented(path));
      part('No test or check fails without this change and passes with it. It changes:', changed);
    }
  }
  return [...lines, []];
}
