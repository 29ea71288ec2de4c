/** The model APIs as a server speaks them, written apart from the gateway's own reading of them. */
export type Api = 'anthropic' | 'openai' | 'chat' | 'google';

/** `input` leaves out what was `cached`, and what was `written` to the cache. */
export interface Counts {
  input: number;
  cached: number;
  written?: number;
  output: number;
}

export interface Reply {
  id: string;
  model: string;
  /** A shell command to call for. With none, the reply is `say`. */
  run?: string;
  /** Another tool to call: any in Anthropic's API, and `tool_search` in OpenAI's. */
  tool?: { name: string; input: object };
  say: string;
  tokens: Counts;
}

// biome-ignore lint/suspicious/noExplicitAny: any JSON
type Json = any;

interface Wire {
  key(headers: Json): string | undefined;
  /** The user's messages and the tools' results, in order. */
  conversation(request: Json): { prompt?: string; result?: string }[];
  hasShell(request: Json): boolean;
  /** The events of a stream, and the same reply in one piece. */
  reply(reply: Reply, request: Json): { events: Json[]; plain: Json };
  error(status: number, message: string): Json;
}

function textOf(content: Json): string {
  return typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('\n');
}

const anthropic: Wire = {
  key: (headers) => headers['x-api-key'] ?? headers.authorization?.replace('Bearer ', ''),
  conversation: ({ messages = [] }) =>
    messages
      .filter(({ role }) => role === 'user')
      .flatMap(({ content }) => (typeof content === 'string' ? [{ text: content }] : content))
      .map((block) => (block.type === 'tool_result' ? { result: textOf(block.content) } : { prompt: block.text })),
  hasShell: ({ tools = [] }) => tools.some(({ name }) => /^bash$/i.test(name)),
  reply({ id, model, run, say, tokens, ...move }, { tools = [] }) {
    const name = tools.find((one) => one.name === 'bash')?.name ?? 'Bash';
    const tool = move.tool ?? (run && { name, input: { command: run } });
    const block = tool ? { type: 'tool_use', id: `toolu_${id}`, ...tool } : { type: 'text', text: say };
    const delta = tool
      ? { type: 'input_json_delta', partial_json: JSON.stringify(tool.input) }
      : { type: 'text_delta', text: say };
    const stop = { stop_reason: tool ? 'tool_use' : 'end_turn', stop_sequence: null };
    const usage = {
      input_tokens: tokens.input,
      cache_read_input_tokens: tokens.cached,
      cache_creation_input_tokens: tokens.written ?? 0,
      output_tokens: tokens.output,
    };
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model };
    return {
      plain: { ...message, ...stop, content: [block], usage },
      events: [
        { type: 'message_start', message: { ...message, content: [], usage: { ...usage, output_tokens: 1 } } },
        {
          type: 'content_block_start',
          index: 0,
          content_block: { ...block, ...(tool ? { input: {} } : { text: '' }) },
        },
        { type: 'content_block_delta', index: 0, delta },
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: stop, usage: { output_tokens: tokens.output } },
        { type: 'message_stop' },
      ],
    };
  },
  error(status, message) {
    const type = { 400: 'invalid_request_error', 401: 'authentication_error', 429: 'rate_limit_error' }[status];
    return { type: 'error', error: { type: type ?? 'api_error', message } };
  },
};

const openai: Wire = {
  key: (headers) => headers.authorization?.replace('Bearer ', ''),
  conversation: ({ input = [] }) =>
    input.flatMap((item) => {
      if (item.type?.endsWith('_call_output')) return [{ result: textOf(item.output) }];
      return item.role === 'user' ? [{ prompt: textOf(item.content) }] : [];
    }),
  hasShell: (request) => /"name":"exec(_command)?"/.test(JSON.stringify(request)),
  reply({ id, model, run, tool, say, tokens }, request) {
    const call = { id: `fc_${id}`, call_id: `call_${id}` };
    const input = JSON.stringify({ cmd: run, yield_time_ms: 30_000 });
    // Some of Codex's models get the shell only inside a JavaScript tool.
    const shell = JSON.stringify(request).includes('"name":"exec"')
      ? { ...call, type: 'custom_tool_call', name: 'exec', input: `text(await tools.exec_command(${input}))` }
      : { ...call, type: 'function_call', name: 'exec_command', arguments: input };
    const search = tool && { ...call, type: 'tool_search_call', execution: 'client', arguments: tool.input };
    const item =
      run || search
        ? (search ?? shell)
        : { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text: say }] };
    const usage = {
      input_tokens: tokens.input + tokens.cached,
      input_tokens_details: { cached_tokens: tokens.cached },
      output_tokens: tokens.output,
      total_tokens: tokens.input + tokens.cached + tokens.output,
    };
    const response = { id: `resp_${id}`, object: 'response', model };
    const plain = { ...response, status: 'completed', output: [item], usage };
    return {
      plain,
      events: [
        { type: 'response.created', response: { ...response, status: 'in_progress', usage: null } },
        { type: 'response.output_item.done', output_index: 0, item },
        { type: 'response.completed', response: plain },
      ],
    };
  },
  error: (status, message) => ({ error: { message, type: status >= 500 ? 'server_error' : 'invalid_request_error' } }),
};

const chat: Wire = {
  key: openai.key,
  conversation: ({ messages = [] }) =>
    messages.flatMap(({ role, content }) =>
      role === 'tool' ? [{ result: textOf(content) }] : role === 'user' ? [{ prompt: textOf(content) }] : [],
    ),
  hasShell: ({ tools = [] }) => tools.some((tool) => tool.function?.name === 'bash'),
  reply({ id, model, run, say, tokens }, request) {
    const call = { name: 'bash', arguments: JSON.stringify({ command: run, description: 'Runs it' }) };
    const tool_calls = [{ index: 0, id: `call_${id}`, type: 'function', function: call }];
    const message = { role: 'assistant', ...(run ? { content: null, tool_calls } : { content: say }) };
    const finish_reason = run ? 'tool_calls' : 'stop';
    const usage = {
      prompt_tokens: tokens.input + tokens.cached,
      prompt_tokens_details: { cached_tokens: tokens.cached },
      completion_tokens: tokens.output,
      total_tokens: tokens.input + tokens.cached + tokens.output,
    };
    const head = { id: `chatcmpl-${id}`, created: 1, model };
    const chunk = (rest) => ({ ...head, object: 'chat.completion.chunk', ...rest });
    return {
      plain: { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage },
      events: [
        chunk({ choices: [{ index: 0, delta: message, finish_reason: null }] }),
        chunk({ choices: [{ index: 0, delta: {}, finish_reason }] }),
        ...(request.stream_options?.include_usage ? [chunk({ choices: [], usage })] : []),
        '[DONE]',
      ],
    };
  },
  error: openai.error,
};

const google: Wire = {
  key: (headers) => headers['x-goog-api-key'] ?? headers.authorization?.replace('Bearer ', ''),
  conversation: ({ contents = [] }) =>
    contents
      .filter(({ role }) => role === 'user')
      .flatMap(({ parts }) => parts)
      .map(({ text, functionResponse: { response } = {} }) =>
        response ? { result: String(response.output ?? response.error) } : { prompt: text },
      ),
  hasShell: ({ tools = [] }) => JSON.stringify(tools).includes('run_shell_command'),
  reply({ model, run, say, tokens }) {
    const part = run ? { functionCall: { name: 'run_shell_command', args: { command: run } } } : { text: say };
    const chunk = (parts, rest = {}) => ({
      candidates: [{ content: { role: 'model', parts }, index: 0, ...rest }],
      modelVersion: model,
    });
    const usageMetadata = {
      promptTokenCount: tokens.input + tokens.cached,
      cachedContentTokenCount: tokens.cached,
      candidatesTokenCount: tokens.output,
      totalTokenCount: tokens.input + tokens.cached + tokens.output,
    };
    const plain = { ...chunk([part], { finishReason: 'STOP' }), usageMetadata };
    return { plain, events: [chunk([{ text: '' }]), plain] };
  },
  error(code, message) {
    const status = { 400: 'INVALID_ARGUMENT', 401: 'UNAUTHENTICATED', 429: 'RESOURCE_EXHAUSTED' }[code];
    return { error: { code, message, status: status ?? 'INTERNAL' } };
  },
};

export const WIRES: Record<Api, Wire> = { anthropic, openai, chat, google };
