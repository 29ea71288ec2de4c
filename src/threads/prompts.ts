import { diffText } from '../git/diff.js';
import { commitTree, editTree } from '../git/objects.js';
import type { Repository } from '../git/repository.js';
import { sha256 } from '../model/digest.js';
import { answersSection, findingsBlock, paragraphs, reproductionsSection } from '../model/spec-text.js';
import { fenced } from '../model/text.js';
import { reproductionsOf, type Thread, type Work } from '../model/thread.js';
import type { Subject } from '../review/prompt.js';
import { toReassess } from './rules.js';

/** What a driven reviewer is shown. The producer's account of its work is no part of it. */
export async function subjectOf(repository: Repository, thread: Thread): Promise<Subject> {
  const { base, commit, paths, claims = [] } = thread.work as Work;
  const brief = paragraphs(
    task(thread),
    paths && `The subject is the whole of ${JSON.stringify(paths)}, so the diff shows it as new.`,
    claims.length > 0 &&
      `## Feedback to check\n\nThe earlier findings ${claims.map(({ id }) => id).join(', ')} are someone's claims, not yet confirmed. Treat each as a defect report, and check it against the code. In \`prior\`, \`resolved: true\` says that it does not hold. Where one holds, raise it again under its id, with its true severity.`,
  );
  const from = paths ? await without(repository, commit, paths) : base;
  return {
    brief,
    sha256: sha256(brief),
    criteria: thread.done.length,
    base: from,
    candidate: commit,
    diff: await diffText(repository, from, commit),
    earlier: toReassess(thread),
    claims: claims.map(({ id }) => id),
    waived: thread.waived,
  };
}

export function producerPrompt(thread: Thread): string {
  const { open, turns } = thread;
  const dispositions = open.map(({ id }) => ({
    finding: id,
    action: 'implemented | modified | declined',
    note: '...',
  }));
  const lastNote = turns.at(-1)?.input.kind === 'note' && turns.at(-1)?.input.text;
  return `${paragraphs(
    '# Do this work',
    'You are in your own git worktree. Leave your change in it; you need not commit. Someone else will review it.',
    task(thread),
    lastNote && `## A note from the reviewer\n\n${fenced(lastNote)}`,
    open.length > 0 &&
      `## The reviewer asks for a revision\n\nAddress each finding, or decline it with a reason.\n\n${findingsBlock(open)}`,
    reproductionsSection(open, reproductionsOf(thread)),
    '## Your answer',
    `Write JSON to the file named by $RELAY_OUTPUT:\n\n${fenced(JSON.stringify({ status: 'done', summary: 'What you did, and what you ran to check it', dispositions }))}`,
    `If only the owner can settle something, ask:\n\n${fenced('{ "status": "blocked", "question": "..." }')}`,
  )}\n`;
}

function task({ goal, done, decisions }: Thread): string {
  return paragraphs(
    '## What was asked for',
    `Goal: ${goal}`,
    `Done when:\n${done.map((line, index) => `${index}. ${line}`).join('\n')}`,
    answersSection(decisions),
  );
}

async function without(repository: Repository, commit: string, paths: string[]): Promise<string> {
  const tree = await editTree(
    repository,
    commit,
    paths.map((path) => ({ path, remove: true })),
  );
  return commitTree(repository, { tree, parents: [], message: 'Without the subject' });
}
