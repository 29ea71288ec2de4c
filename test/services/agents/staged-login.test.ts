import { expect, test } from 'vitest';
import { runsOnce, startModelServer } from '../../support/model-server.js';
import { makeOwner } from '../../support/owner.js';
import { FIX_ADD } from '../../support/repo.js';
import { writeFiles } from '../../support/temp.js';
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

test.each(VENDOR_NAMES)(
  "%s works on the owner's login, without its refresh token, and the evidence says so",
  async (name) => {
    const server = await startModelServer(runsOnce(`${LOOK}; ${FIX_ADD}`));
    const worker = vendorAgent(name, server, { auth: 'staged-login', api_key_env: undefined });
    const owner = await makeOwner({ worker, limits: { attempts: 1, infra_retries: 0 } });
    writeFiles(
      owner.dir,
      Object.fromEntries(Object.entries(LOGINS).map(([path, login]) => [path, JSON.stringify(login)])),
    );
    await owner.approve();
    await owner.runUntilIdle();

    const { reason, outcome, isolation, cost } = owner.result();
    expect([outcome, isolation], reason).toEqual(['passed', 'sandbox_with_credential']);
    const { headers, results } = server.calls.findLast(({ chore }) => !chore);
    expect([headers.authorization, results[0]]).toEqual([`Bearer ${TOKEN}`, expect.stringContaining('copies: 0')]);
    expect(cost.worker.output_tokens).toBeGreaterThan(0);
  },
);
