import { expect, test } from 'vitest';
import { runsOnce, startModelServer } from '../../support/model-server.js';
import { makeOwner } from '../../support/owner.js';
import { FIX_ADD } from '../../support/repo.js';
import { writeFiles } from '../../support/temp.js';
import { journalOf } from '../../support/watch.js';
import { VENDOR_NAMES, vendorAgent } from '../support/vendors.js';

const LATER = Date.parse('2100-01-01');
const jwt = (claims: object) =>
  [{ alg: 'none' }, claims, 'made-up'].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
const TOKEN = jwt({ exp: LATER / 1000 });
const REFRESH = 'made-up-refresh-token';

/** As each CLI saves a login. */
const LOGINS = {
  '.claude/.credentials.json': { claudeAiOauth: { accessToken: TOKEN, refreshToken: REFRESH, expiresAt: LATER } },
  '.codex/auth.json': {
    tokens: {
      id_token: jwt({ email: 'owner@example.com' }),
      access_token: TOKEN,
      refresh_token: REFRESH,
      account_id: 'a',
    },
  },
  '.gemini/oauth_creds.json': { access_token: TOKEN, refresh_token: REFRESH, expiry_date: LATER },
};
const LOOK = `cat /proc/[0-9]*/environ /run/relay/in/* 2>/dev/null | grep -ac '${REFRESH.replace('-', '[-]')}' | sed 's/^/copies: /'`;

async function ownerOnLogin(name, server) {
  const worker = vendorAgent(name, server, { auth: 'staged-login', api_key_env: undefined });
  const owner = await makeOwner({ worker, limits: { attempts: 1, infra_retries: 0 } });
  writeFiles(
    owner.dir,
    Object.fromEntries(Object.entries(LOGINS).map(([path, login]) => [path, JSON.stringify(login)])),
  );
  await owner.approve();
  return owner;
}

test.each(VENDOR_NAMES)(
  "%s works on the owner's login, without its refresh token, and the evidence says so",
  async (name) => {
    const server = await startModelServer(runsOnce(`${LOOK}; ${FIX_ADD}`));
    const owner = await ownerOnLogin(name, server);
    await owner.runUntilIdle();

    const { reason, outcome, isolation, cost } = owner.result();
    expect([outcome, isolation], reason).toEqual(['passed', 'sandbox_with_credential']);
    const { headers, results } = server.calls.findLast(({ chore }) => !chore);
    expect([headers.authorization, results[0]]).toEqual([`Bearer ${TOKEN}`, expect.stringContaining('copies: 0')]);
    expect(cost.worker.output_tokens).toBeGreaterThan(0);
  },
);

/** How each vendor says that a subscription is used up for so many seconds. */
const USED_UP = {
  claude: (seconds, at) => ({
    headers: {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-reset': String(at),
      'anthropic-ratelimit-unified-representative-claim': seconds > 5 * 3600 ? 'seven_day_opus' : 'five_hour',
    },
  }),
  codex: (_, at) => ({ body: { error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at: at } } }),
  gemini: (seconds) => {
    const message = `You have exhausted your capacity on this model. Your quota will reset after ${seconds / 3600}h0m0s.`;
    const details = [
      {
        '@type': 'type.googleapis.com/google.rpc.ErrorInfo',
        reason: 'QUOTA_EXHAUSTED',
        domain: 'cloudcode-pa.googleapis.com',
      },
    ];
    return { body: { error: { code: 429, status: 'RESOURCE_EXHAUSTED', message, details } } };
  },
};

test.each(VENDOR_NAMES)("%s waits for a subscription's reset, and takes no other words for one", async (name) => {
  let move;
  const server = await startModelServer(() => move());
  const owner = await ownerOnLogin(name, server);
  const suspensions = () => journalOf(owner).filter(({ type }) => type === 'suspended');

  for (const seconds of name === 'gemini' ? [7200] : [7200, 23 * 3600]) {
    let reset: number;
    move = () => {
      reset = Math.round(Date.now() / 1000) + seconds;
      return { status: 429, ...USED_UP[name](seconds, reset) };
    };
    await owner.runUntilIdle();
    const { cause, until } = suspensions().at(-1).data;
    expect([cause, Date.parse(until) / 1000 - reset < 300, Date.parse(until) / 1000 >= reset - 1]).toEqual([
      'rate_limit',
      true,
      true,
    ]);
    expect(await owner.status()).toMatchObject({
      state: 'queued',
      attempts: 1,
      reason: expect.stringMatching(/hit your|exhausted/),
    });
    await owner.relay('resume');
  }

  const { length } = suspensions();
  move = () => ({ status: 400, say: 'Disk quota exceeded on line 429 of the changelog in docs.' });
  await owner.runUntilIdle();
  expect(owner.result()).toMatchObject({ outcome: 'worker_error', reason: expect.stringContaining('Disk quota') });
  expect(suspensions()).toHaveLength(length);
});
