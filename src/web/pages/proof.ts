import type { Story } from '../../audit/story.js';
import type { Proof, ProvingTest } from '../../model/formats.js';
import { kindOfTest, proofText } from '../../model/proof-text.js';
import { counted } from '../../model/text.js';
import { type Html, html, type Part } from '../html.js';
import { badge, card, prose, quiet, section } from './parts.js';

const MOST = 8;

/** What the tests show of the attempt's last candidate. */
export function proofSection({ rounds, outcome }: Story): Part {
  const grade = rounds.at(-1)?.grade;
  if (!grade?.proof) {
    const why = grade
      ? grade.outcome === 'passed'
        ? 'The rules of that time asked for none.'
        : 'The candidate did not pass its tests and gates.'
      : outcome === 'open'
        ? 'Nothing is graded yet.'
        : 'Nothing was graded.';
    return section('proof', 'Proof', quiet(`There is no proof. ${why}`));
  }
  const { proof } = grade;
  const { control, mutation } = proof;
  const text = proofText(proof, { isOwner: true, most: MOST });
  const untested = mutation?.survivors.length ?? 0;
  const mutants = untested > 0 ? 'untested' : mutation?.run && mutation.complete ? 'held' : 'none';
  const cards = [
    card(
      ['Red to green ', badge(proof.status === 'accepted' ? 'unproven' : proof.status)],
      proof.status === 'proven' ? provingTests(proof) : html`<p>${prose(text.proof)}</p>`,
    ),
    card(['Control ', badge(control?.status ?? 'none')], html`<p>${text.control ?? 'No control was run.'}</p>`),
    card(
      ['Mutants ', badge(mutants)],
      html`<p>${prose(text.survivors ?? 'No mutant was tried.')}${untested > 0 && ' The diff marks each place.'}</p>`,
    ),
  ];
  return section('proof', 'Proof', html`<div class="charts">${cards}</div>`);
}

function provingTests({ tests, visible, hidden, from_attempt }: Proof): Html {
  const item = (test: ProvingTest): Html => html`<li><code>${test.id}</code> <small>${kindOfTest(test)}</small></li>`;
  const more = visible + hidden - Math.min(tests.length, MOST);
  return html`<p>${counted(visible + hidden, 'test')} failed without the change${from_attempt ? ` in attempt ${from_attempt}, before the base moved,` : ''} and passed with it:</p>
<ul class="proving">${tests.slice(0, MOST).map(item)}</ul>${more > 0 && quiet(`and ${more} more`)}`;
}
