import { once } from 'node:events';
import { execa } from 'execa';
import { Settings, webAddress } from '../gateway/settings/settings.js';
import { Upstream } from '../gateway/upstream.js';
import { ownIdentity } from '../host/process-identity.js';
import type { NotifyConfig } from '../model/config.js';
import { messageOf } from '../model/errors.js';
import { oneLine } from '../model/text.js';
import type { Notice, PendingNotice } from '../store/outbox.js';
import type { Store } from '../store/store.js';

export const MAX_MESSAGE = 900;
const TIMEOUT_MS = 15_000;
/** Outlasts both channels' timeouts. It also ends by the clock, so that a wedged sender cannot keep a notice back. */
const CLAIM_MS = 4 * TIMEOUT_MS;
/** Doubling from a second, these span about nine hours. */
const MAX_TRIES = 16;
/** ntfy fills these templates from the body; Slack ignores them. */
const HEADERS = {
  'content-type': 'application/json',
  'user-agent': 'relay',
  'x-template': 'yes',
  'x-title': '{{.title}}',
  'x-message': '{{.message}}',
};

interface NoticeBody {
  id: number;
  event: string;
  about: string | null;
  title: string;
  message: string;
  /** What Slack shows. */
  text: string;
}

type Channels = Map<'webhook' | 'command', (body: NoticeBody) => Promise<void>>;

/** Sends what is due, once to each channel. A failure is tried again later and holds up nothing else. */
export async function sendNotices(store: Store, config: NotifyConfig, warn: (message: string) => void): Promise<void> {
  const channels = channelsOf(config);
  for (const notice of store.outbox.due(Date.now())) {
    // The watchdog and a living daemon may both be sending.
    if (channels.size > 0 && !store.outbox.claim(notice.seq, ownIdentity(), Date.now(), Date.now() + CLAIM_MS))
      continue;
    if (isOutdated(store, notice)) {
      store.outbox.remove(notice.seq);
      continue;
    }
    const subject = `notice:${notice.seq}`;
    let failed = false;
    for (const [channel, send] of channels) {
      if (store.last({ subject, type: `sent_by_${channel}` })) continue;
      try {
        await send(bodyOf(notice));
        store.append(subject, `sent_by_${channel}`, {});
      } catch (error) {
        failed = true;
        warn(`A notice was not sent by ${channel}: ${messageOf(error)}`);
      }
    }
    if (failed && notice.tries + 1 < MAX_TRIES)
      store.outbox.postpone(notice.seq, Date.now() + 1000 * 2 ** notice.tries);
    else store.outbox.remove(notice.seq);
  }
}

/** A notice may wait for days for a daemon. Work that was reverted or dismissed meanwhile is on no branch. */
function isOutdated(store: Store, { event, about }: Notice): boolean {
  return event === 'passed' && store.spec(about ?? '')?.state === 'cancelled';
}

/** For when the journal cannot be written. False if no channel took it. */
export async function sendUnrecorded(config: NotifyConfig, notice: Notice): Promise<boolean> {
  // No journal is this long, so no other notice has this id.
  const body = bodyOf({ ...notice, seq: Date.now(), tries: 0 });
  const sent = await Promise.allSettled([...channelsOf(config).values()].map((send) => send(body)));
  return sent.length === 0 || sent.some(({ status }) => status === 'fulfilled');
}

function channelsOf({ webhook, webhookEnv, command }: NotifyConfig): Channels {
  const address = webhookEnv ? (process.env[webhookEnv] ?? '') : webhook;
  const channels: Channels = new Map();
  if (address !== undefined) channels.set('webhook', (body) => post(address, body));
  if (command) channels.set('command', (body) => run(command, body));
  return channels;
}

function bodyOf({ seq, event, about, message }: PendingNotice): NoticeBody {
  const title = oneLine(`Relay: ${about ?? 'the daemon'}: ${event}`);
  const short = oneLine(message, MAX_MESSAGE);
  // Slack reads <…> as a link or a mention.
  const text = `${title}\n${short}`.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return { id: seq, event, about: about ?? null, title, message: short, text };
}

async function post(address: string, body: NoticeBody): Promise<void> {
  // The address is a secret, so no error may repeat it.
  const url = webAddress(address);
  if (!url) throw new Error('its address is not set, or is not a URL');
  // Node's `fetch` ignores the proxy variables.
  const settings = new Settings();
  if (process.env.NODE_EXTRA_CA_CERTS) settings.caFiles.push(process.env.NODE_EXTRA_CA_CERTS);
  const upstream = new Upstream(settings);
  let status: number;
  try {
    const request = upstream.request(url, 'POST', HEADERS).on('error', () => undefined);
    const answered = once(request.end(JSON.stringify(body)), 'response', { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const [response] = await answered.finally(() => request.destroy());
    status = response.statusCode;
  } catch {
    throw new Error('it could not be reached');
  } finally {
    upstream.close();
  }
  if (status < 200 || status > 299) throw new Error(`it answered ${status}`);
}

async function run(command: string, body: NoticeBody): Promise<void> {
  const env = { RELAY_EVENT: body.event, RELAY_ABOUT: body.about ?? '', RELAY_MESSAGE: body.message };
  const options = {
    input: `${JSON.stringify(body)}\n`,
    env,
    timeout: TIMEOUT_MS,
    stdout: 'ignore',
    stderr: 'ignore',
    reject: false,
  } as const;
  const { failed, exitCode } = await execa('sh', ['-c', command], options);
  if (failed) throw new Error(`it ended with ${exitCode ?? 'a signal'}`);
}
