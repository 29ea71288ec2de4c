import { homeProblem } from '../config/home.js';
import type { Runtime } from '../jobs/runtime.js';
import { sha256 } from '../model/digest.js';
import { type Need, type NeedCode, NOTICE_EVENTS, titleOf } from '../model/need.js';
import { oneLine } from '../model/text.js';
import type { Notice } from '../store/outbox.js';
import { MAX_MESSAGE, sendUnrecorded } from './notices.js';

const TOLD_MARK = 'told-needs';

/** Tells the owner of each need once, for as long as it lasts. One cause that holds many specs is one notice. */
export class NeedNotices {
  /** Told while the journal could not be written. */
  readonly #unrecorded = new Set<string>();

  async tell({ home, store, config, log }: Runtime, needs: Need[]): Promise<void> {
    const open = new Map<string, [Need, Notice]>();
    for (const need of needs) {
      const notice = noticeOf(need);
      const key = notice && sha256(JSON.stringify([need.code, notice.message, need.commands])).slice(0, 16);
      if (key && !open.has(key)) open.set(key, [need, notice]);
    }
    const told = new Set<string>(JSON.parse(store.mark(TOLD_MARK) ?? '[]') ?? toldBeforeUpgrade(open));
    const news = [...open].filter(([key]) => !told.has(key) && !this.#unrecorded.has(key));
    for (const [, [{ subject }, { message }]] of news) log.warn({ job: subject }, message);

    const record = (): boolean => {
      try {
        store.transaction(() => {
          for (const [, [{ subject, code }, notice]] of news)
            store.append('needs', 'need_told', { about: subject, code }, notice);
          store.setMark(TOLD_MARK, JSON.stringify([...open.keys()]));
        });
        return true;
      } catch {
        return false;
      }
    };
    // On a disk that is nearly full, the outbox may take a notice that it can then never claim.
    if (!homeProblem(home) && record()) return this.#unrecorded.clear();
    for (const [key, [, notice]] of news) if (await sendUnrecorded(config.notify, notice)) this.#unrecorded.add(key);
  }
}

/** Format 1 sent its notices as events happened, and had none for these. */
const NEW_CODES: NeedCode[] = ['approval_expired', 'dependency', 'cannot_merge', 'grant_expired', 'history_rewritten'];

function toldBeforeUpgrade(open: Map<string, [Need, Notice]>): string[] {
  return [...open].flatMap(([key, [{ code }]]) => (NEW_CODES.includes(code) ? [] : key));
}

function noticeOf(need: Need): Notice | undefined {
  const { subject, code, detail, notice = detail, commands } = need;
  const event = NOTICE_EVENTS[code];
  const advice = commands.length > 0 ? ` You can run: ${commands[0]}` : '';
  return event
    ? {
        event,
        about: subject === 'daemon' ? undefined : titleOf(need),
        message: oneLine(notice, Math.max(200, MAX_MESSAGE - advice.length)) + advice,
      }
    : undefined;
}
