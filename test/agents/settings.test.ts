import { symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readSettings } from '../../src/agents/settings/folder.js';
import { makeKey, makeOwner } from '../support/owner.js';
import { FIX_ADD } from '../support/repo.js';
import { tempDir, writeFiles } from '../support/temp.js';

const SECRET = 'made-up-9d41c7e2';

function folderOf(files: Record<string, string>): string {
  const dir = tempDir();
  writeFiles(dir, files);
  return dir;
}

const forCommand = (settings: string) => readSettings({ agent: 'command', run: 'true', settings });
const forVendor = (agent, settings: string) => readSettings({ agent, auth: 'api-key', settings });

test.each([
  ['a.json', '{ "options": { "apiKey": "@" } }'],
  ['a.json', '{ "headers": { "Authorization": "Bearer @", "X-Api-Key": "@" }, "env": { "GITHUB_PAT": "@" } }'],
  ['a.json', '{ "args": ["--token", "@", "--api-key=@", "--header", "Authorization: Bearer @"] }'],
  [
    'a.json',
    '{ "url": "https://docs.example/mcp?api_key=@&v=1", "db": "postgres://app:@@db.example/app" }'.replace('@@', '@\0'),
  ],
  [
    'a.json',
    JSON.stringify({ env: { HEADERS: JSON.stringify({ Authorization: 'Bearer @' }) }, args: ['{"apiKey":"@"}'] }),
  ],
  ['a.json', '{ "env": { "MYSQL_PWD": "@", "DSN": "Server=db;Pwd=@;" }, "tokenRefreshedAt": 1798711005000 }'],
  [
    'a.json',
    '{ "url": "https://docs.example/s/@b3f8a1/mcp", "dsn": "https://@b3f8a1@errors.example/1" }'.replace('1@e', '1\0e'),
  ],
  ['a.toml', "[env]\nSERVICE_TOKEN = '@'\n"],
  ['a.yml', 'openai-api-key: @\r\napi-key:\r\n  - "--password=@"\r\n'],
])('a credential is taken out of %s: %j', async (name, text) => {
  const { files, withheld } = await forCommand(folderOf({ [name]: text.replaceAll('@', SECRET).replace('\0', '@') }));
  expect([String(files[0].content).includes(SECRET), withheld]).toEqual([false, [name]]);
  if (name.endsWith('.json')) JSON.parse(String(files[0].content));
});

test('a password goes even where it is a word or a number', async () => {
  const { files } = await forCommand(
    folderOf({ 'a.json': '{"DB_PASS":"correcthorse","DB_PASSWORD":"84712093","password":8471}' }),
  );
  expect(JSON.parse(String(files[0].content))).toEqual({ DB_PASS: 'xxxxxxxx', DB_PASSWORD: 'xxxxxxxx', password: 0 });
});

test('what only sounds like a credential is left as it is', async () => {
  const text =
    '{ "maxTokens": 4096, "primaryKey": "customer_id", "apiKey": "{env:OPENAI_API_KEY}", "auth": { "token": "Bearer ${T}" }, "é": 1, "model": "Qwen3-Coder-30B-A3B-Instruct-2507", "args": ["server-sequential-thinking"] }';
  const { files, withheld } = await forCommand(folderOf({ 'a.json': text }));
  expect([String(files[0].content), withheld]).toEqual([text, []]);
});

test("logins, private keys and the daemon's own secrets stay behind, under any name", async () => {
  vi.stubEnv('DEPLOY_TOKEN', SECRET);
  const dir = folderOf({ 'auth.json': '{}', '.env.local': 'A=b', 'skills/a/SKILL.md': `Pass ${SECRET} to it.` });
  symlinkSync(makeKey(), join(dir, 'skills/a/notes.txt'));
  const { files } = await forCommand(dir).finally(() => vi.unstubAllEnvs());
  expect(files.map(({ path, content }) => `${path}: ${content}`)).toEqual(['skills/a/SKILL.md: Pass xxxxxxxx to it.']);
});

test("a vendor's own folder can be named as it is, and the digest follows only what is given", async () => {
  const config = `model = "x"\n[mcp_servers.docs]\nurl = "https://docs.example/mcp"\n[mcp_servers.off]\ncommand = "x"\nenabled = false\n`;
  const dir = folderOf({
    'AGENTS.md': 'Be brief.',
    'config.toml': config,
    'sessions/a.jsonl': '{}',
    'skills/.keep': '',
  });
  symlinkSync(folderOf({ 'SKILL.md': 'Linked.' }), join(dir, 'skills/linked'));
  symlinkSync('..', join(dir, 'skills/loop'));
  const before = await forVendor('codex', dir);
  expect(before.files.map(({ path }) => path)).toEqual(['AGENTS.md', 'skills/.keep', 'skills/linked/SKILL.md']);
  expect(before.servers).toEqual([{ name: 'docs', type: 'http', url: 'https://docs.example/mcp', headers: {} }]);
  writeFiles(dir, { 'sessions/b.jsonl': '{}' });
  expect((await forVendor('codex', dir)).sha256).toBe(before.sha256);
  writeFiles(dir, { 'skills/linked/SKILL.md': 'Changed.' });
  expect((await forVendor('codex', dir)).sha256).not.toBe(before.sha256);
});

test('a damaged or oversized folder is refused by its cause, quoting nothing of it', async () => {
  const dir = folderOf({ 'mcp.json': `{ "mcpServers": ${SECRET} }`, big: '' });
  await expect(forVendor('claude', dir)).rejects.toThrow(/mcp\.json is not JSON\.$/);
  truncateSync(join(dir, 'big'), 2 ** 30);
  await expect(forCommand(dir)).rejects.toThrow('more than 20 MB');
});

test('a missing folder pauses the home, and a command then finds it in $RELAY_SETTINGS', async () => {
  const settings = join(tempDir(), 'agent');
  const worker = {
    agent: 'command',
    run: 'grep -q "Be brief" && sh "$RELAY_SETTINGS/it\'s mine.sh"',
    instructions: 'Be brief.',
    settings,
  };
  const owner = await makeOwner({ worker, limits: { attempts: 1 } });
  await owner.approve();
  await owner.runUntilIdle();
  expect(await owner.needs()).toMatchObject([{ code: 'bad_agent', detail: expect.stringContaining(settings) }]);
  writeFiles(settings, { "it's mine.sh": FIX_ADD });
  await owner.runUntilIdle();
  expect(owner.result()).toMatchObject({
    outcome: 'passed',
    rounds: [{ worker: { settings_sha256: (await forCommand(settings)).sha256 } }],
  });
  expect(owner.evidence('fix-add/1/round-1/prompt.md')).toContain('Be brief.');
});
