import { combinationsTried, type TriedTrain, triedTrain, undecidedTrain } from '../../landing/train-history.js';
import { counted, oneLine } from '../../model/text.js';
import { type Html, html } from '../html.js';
import { type Site, specUrl } from '../site.js';
import type { Page } from './frame.js';
import { hash, moment, paged, prose, quiet, row, rows, section } from './parts.js';

export async function trainsPage(site: Site, query: URLSearchParams): Promise<Page> {
  const { items, pager } = paged(combinationsTried(site.store), '/trains', query, 20);
  const trains = await Promise.all(items.map((combination) => triedTrain(site, combination)));
  const none = html`No trains yet. <code>relay merge --all</code> makes one of the specs that have passed.`;
  const about =
    'A train is several passed specs, tested and reviewed together before they land. If it fails, Relay tries halves of it to find the cause.';
  return {
    title: 'Trains',
    body: [
      html`<h1>Trains</h1>${quiet(about)}`,
      section('trains', 'Latest first', [rows(trains.map(trainRow), none), pager]),
    ],
  };
}

export async function openTrainRows(site: Site): Promise<Html[]> {
  const train = await undecidedTrain(site);
  return train ? [trainRow(train)] : [];
}

function trainRow({ at, commit, members, state, reason, culprit }: TriedTrain): Html {
  const links = members.map(
    ({ spec, attempt }, index) => html`${index > 0 && ', '}<a href="${specUrl(spec, attempt)}">${spec}</a>`,
  );
  const why = [culprit && `${culprit} broke it. `, prose(oneLine(reason ?? '', 600))];
  return row(state, html`${links}<small>${why}</small>`, [
    `train of ${counted(members.length, 'spec')} · `,
    hash(commit),
    ' · ',
    moment(at),
  ]);
}
