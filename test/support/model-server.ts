import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen } from './listen.js';
import { type Api, type Counts, type Reply, WIRES } from './model-wire.js';

export const DEFAULT_TOKENS: Counts = { input: 1000, cached: 0, output: 100 };

const PATHS: [Api, string][] = [
  ['anthropic', '/v1/messages'],
  ['openai', '/responses'],
  ['chat', '/chat/completions'],
];
const ACCOUNT = JSON.stringify({ currentTier: { id: 'standard-tier' }, cloudaicompanionProject: 'made-up' });

/** One request, as it reached the server. */
export interface Call {
  api: Api;
  path: string;
  headers: IncomingHttpHeaders;
  key: string | undefined;
  model: string;
  /** The request's body, unparsed. */
  raw: string;
  /** All that the user has said in this conversation, Relay's prompt included. */
  prompt: string;
  /** What each of the model's commands has printed so far. */
  results: string[];
  /** It offers no shell: the CLI wants a title or the like. The script is not asked. */
  chore: boolean;
}

/** What the model does: it runs a shell command, or fails with a status, or else ends its turn. */
export interface Move {
  run?: string;
  tool?: Reply['tool'];
  say?: string;
  tokens?: Counts;
  status?: number;
  /** With `status`, the whole reply. Without, the one event of a stream that began with 200. */
  body?: object;
  headers?: Record<string, string>;
  /** The connection drops after the reply's first piece. */
  cut?: boolean;
  /** The reply stops after its first piece until this resolves. */
  pause?: Promise<unknown>;
}

export type Script = (call: Call) => Move | Promise<Move>;

export interface ModelServer {
  url: string;
  calls: Call[];
}

/** A model that runs one command, chosen from the prompt, and then says that it is done. */
export function runsOnce(command: string | ((prompt: string) => string)): Script {
  return ({ prompt, results }) =>
    results.length > 0 ? {} : { run: typeof command === 'string' ? command : command(prompt) };
}

/** The command with which a model gives Relay its answer. */
export function answering(answer: unknown): string {
  return `printf %s '${JSON.stringify(answer).replaceAll("'", "'\\''")}' >"$RELAY_OUTPUT"`;
}

/** Speaks Anthropic's, OpenAI's and Google's API on loopback, until the test file ends. `chores: false` is for an agent that has no tools. */
export async function startModelServer(script: Script, { chores = true } = {}): Promise<ModelServer> {
  const calls: Call[] = [];
  const { url } = await listen(async (request, response) => {
    // With a login, Gemini CLI first asks what the account may use.
    if (request.url.endsWith(':loadCodeAssist'))
      return void response.setHeader('content-type', 'application/json').end(ACCOUNT);
    const call = await readCall(request);
    if (!call) return void response.writeHead(404).end();
    calls.push(call);
    await respond(call, chores && call.chore ? { say: '{}' } : await script(call), response);
  });
  return { url, calls };
}

async function readCall(request: IncomingMessage): Promise<Call | undefined> {
  const { url: path = '', headers } = request;
  const api = PATHS.find(([, part]) => path.includes(part))?.[0] ?? 'google';
  const raw = await text(request).catch(() => '');
  if (!raw || (api === 'google' && !/generateContent|countTokens/i.test(path))) return undefined;
  const body = bodyOf(raw);
  const conversation = WIRES[api].conversation(body);
  return {
    api,
    path,
    headers,
    raw,
    key: WIRES[api].key(headers),
    model: JSON.parse(raw).model ?? /models\/([^:]+)/.exec(path)?.[1],
    prompt: conversation.flatMap(({ prompt }) => prompt ?? []).join('\n'),
    results: conversation.flatMap(({ result }) => result ?? []),
    chore: !WIRES[api].hasShell(body),
  };
}

/** With a Google login, request and reply each travel inside another object. */
function bodyOf(raw: string) {
  const body = JSON.parse(raw);
  return body.request ?? body;
}

async function respond({ api, path, raw, model }: Call, move: Move, response: ServerResponse): Promise<void> {
  const { run, tool, say = 'Done.', tokens = DEFAULT_TOKENS, status, headers } = move;
  const json = { 'content-type': 'application/json', ...headers };
  if (status)
    return void response.writeHead(status, json).end(JSON.stringify(move.body ?? WIRES[api].error(status, say)));

  const body = bodyOf(raw);
  const { events, plain } = WIRES[api].reply({ id: randomUUID().slice(0, 8), model, run, tool, say, tokens }, body);
  const encode = (value) =>
    typeof value === 'string' ? value : JSON.stringify(path.includes('v1internal') ? { response: value } : value);
  const streamed = body.stream === true || path.includes('alt=sse');
  const [first, ...rest] = streamed
    ? (move.body ? [move.body] : events).map(
        (event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${encode(event)}\n\n`,
      )
    : [encode(plain).slice(0, 20), encode(plain).slice(20)];
  response.writeHead(200, { ...json, ...(streamed && { 'content-type': 'text/event-stream' }) });
  await new Promise((written) => response.write(first, written));
  await move.pause;
  if (move.cut) response.socket?.end();
  else response.end(rest.join(''));
}
