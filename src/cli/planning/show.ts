import { findHome, type Home } from '../../config/home.js';
import type { Plan } from '../../model/plan.js';
import { oneLine } from '../../model/text.js';
import { describeUsage, totalUsage } from '../../model/usage.js';
import { chainOf } from '../../planning/chain.js';
import { draftFolderIn } from '../../planning/draft-folder.js';
import { knownPlan, planIds } from '../../planning/journal.js';
import { summaryOf } from '../../planning/summary.js';
import { openStore, type Store } from '../../store/store.js';
import type { CommonOptions } from '../command.js';
import { print, printJson, printTable, styled } from '../output.js';

export function list(options: CommonOptions): void {
  const store = openStore(findHome(options.home).database);
  const programs = planIds(store).map((id) => summaryOf(store, knownPlan(store, id)));
  if (options.json) printJson({ programs });
  else if (programs.length === 0) print("No plans yet. `relay plan 'REQUEST'` starts one.");
  else
    printTable(
      ['PLAN', 'STATE', 'GOAL'],
      programs.map(({ id, state, goal }) => [id, state, goal]),
    );
}

export function show(id: string, options: CommonOptions): void {
  const home = findHome(options.home);
  const store = openStore(home.database);
  printProgram(home, store, knownPlan(store, id), options);
}

export function printProgram(home: Home, store: Store, plan: Plan, { json }: CommonOptions): void {
  const summary = summaryOf(store, { ...plan, folder: plan.folder && draftFolderIn(home, plan.folder) });
  const chain = chainOf(home, store, plan.id);
  if (json) printJson({ ...summary, request: plan.request, done: plan.proposal?.done ?? [], chain });
  else tell(summary, chain);
}

function tell(summary: ReturnType<typeof summaryOf>, chain: ReturnType<typeof chainOf>): void {
  const { id, state, goal, slices, folder, acceptance, reason, command } = summary;
  print(styled('bold', `${id} is ${state === 'checkpoint' ? 'at a checkpoint' : state}`), `: ${oneLine(goal)}\n`);
  printTable(
    ['SLICE', 'STATE', 'AFTER', 'CHECKPOINT'],
    slices.map((slice) => [slice.id, slice.state, slice.depends_on.join(', '), slice.checkpoint ?? '']),
  );
  if (slices.length > 0) print();
  printTable(
    ['ROLE', 'ON', 'AGENT', 'OUTCOME', 'RECORD', 'COST'],
    chain.map(({ role, about, agent, outcome, sha256, usage }) => [
      role,
      about,
      agent,
      outcome,
      sha256.slice(0, 12),
      describeUsage(usage),
    ]),
  );
  if (chain.length > 0) print(`In all: ${describeUsage(totalUsage(chain.map(({ usage }) => usage)))}\n`);
  if (acceptance) {
    print(
      styled(acceptance.verdict === 'pass' ? 'green' : 'red', `Acceptance: ${acceptance.verdict}`),
      ` on ${acceptance.commit}. ${oneLine(acceptance.tests, 400)}`,
    );
    print(acceptance.risks.length > 0 ? 'Remaining risks:' : 'The acceptor named no remaining risk.');
    for (const risk of acceptance.risks) print(`  - ${oneLine(risk, 1000)}`);
  }
  if (state === 'drafted') print(`Read ${folder}, and edit the drafts as you like.`);
  if (reason) print(reason);
  if (command) print('Next: ', styled('cyan', command));
}
