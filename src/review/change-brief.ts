import type { Grade, OwnerAnswer, OwnerFeedback, Spec, TestChanges } from '../model/formats.js';
import { proofSentences } from '../model/proof-text.js';
import { answersSection, feedbackSection, paragraphs, specSection } from '../model/spec-text.js';

const CALLED_OUT: Record<keyof TestChanges, string> = {
  added: 'Test files that the change adds',
  changed: 'Test files that it changes',
  removed: 'Test files that it removes',
  restored: "Test files that Relay put back to the owner's version for grading",
  inline: 'Files whose inline tests it edits; check that none is weakened',
};

/** What the reviewer of a spec's candidate is told: the spec, the owner's answers and feedback, and Relay's own test results. */
export function changeBrief(spec: Spec, answers: OwnerAnswer[], grade: Grade, feedback: OwnerFeedback[] = []): string {
  const changes = (Object.keys(CALLED_OUT) as (keyof TestChanges)[])
    .filter((kind) => grade.test_changes[kind].length > 0)
    .map((kind) => `- ${CALLED_OUT[kind]}: ${JSON.stringify(grade.test_changes[kind])}`);
  return paragraphs(
    specSection(spec),
    answersSection(answers),
    feedbackSection(feedback),
    "## Relay's own test run",
    grade.proof &&
      proofSentences(grade.proof, { isOwner: false, quote: JSON.stringify, most: 20 })
        .map((line) => `- ${line}`)
        .join('\n'),
    grade.proof &&
      'A test that went from red to green shows that something changed. Whether it is what the spec asks for is yours to judge.',
    grade.feedback,
    changes.join('\n') || 'The change touches no test file.',
  );
}
