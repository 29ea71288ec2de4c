import {
  type McpServer as AcpServer,
  type AgentCapabilities,
  type ClientContext,
  methods,
  type NewSessionResponse,
  PROTOCOL_VERSION,
  RequestError,
  type SessionConfigOption,
} from '@agentclientprotocol/sdk';
import { suggest } from '../../config/typed/suggest.js';
import { objectAt } from '../../gateway/apis/api.js';
import { RELAY_VERSION } from '../../host/package.js';
import type { CustomAgentConfig } from '../../model/config.js';
import { InputError, messageOf } from '../../model/errors.js';
import { oneLine } from '../../model/text.js';
import type { McpServer } from '../settings/mcp.js';
import type { Conclusion } from '../vendors/vendor.js';

const AUTH_REQUIRED = RequestError.authRequired().code;

interface SessionRequest {
  agent: CustomAgentConfig;
  capabilities: AgentCapabilities;
  cwd: string;
  servers: McpServer[];
  /** The session to go on in, if the agent still has it. */
  earlier: string | undefined;
}

/** Relay offers no files and no terminal: the agent has the sandbox's own, and nothing of its runs on the host. */
export async function initialize(peer: ClientContext): Promise<AgentCapabilities> {
  const { protocolVersion, agentCapabilities = {} } = await peer.request(methods.agent.initialize, {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: 'relay', version: RELAY_VERSION },
  });
  if (protocolVersion === PROTOCOL_VERSION) return agentCapabilities;
  throw new InputError(
    `The agent speaks version ${protocolVersion} of the protocol, and Relay version ${PROTOCOL_VERSION}.`,
  );
}

/** Gives the session's id, with the owner's model and effort chosen where the agent offers the choice. */
export async function openSession(peer: ClientContext, request: SessionRequest): Promise<string> {
  const { agent, capabilities, cwd, earlier } = request;
  const { session } = methods.agent;
  const place = { cwd, mcpServers: request.servers.flatMap((server) => asOffered(server, capabilities)) };
  const reopen = capabilities.sessionCapabilities?.resume ? session.resume : capabilities.loadSession && session.load;
  const reopened =
    earlier && reopen
      ? await peer.request(reopen, { ...place, sessionId: earlier }).then(
          (reply) => ({ ...reply, sessionId: earlier }),
          () => undefined,
        )
      : undefined;
  const opened: NewSessionResponse = reopened ?? (await peer.request(session.new, place));
  let { sessionId, configOptions } = opened;
  // The efforts on offer depend on the model.
  for (const [key, category] of [
    ['model', 'model'],
    ['effort', 'thought_level'],
  ] as const) {
    const option = configOptions?.find((one) => one.category === category);
    const value = option && agent[key] && choose(option, key, agent[key]);
    if (value)
      ({ configOptions } = await peer.request(session.setConfigOption, { sessionId, configId: option.id, value }));
  }
  return sessionId;
}

/** An error of the agent's, or a choice in relay.yaml that it does not offer. */
export function conclusionOf(thrown: unknown): Conclusion {
  const details = thrown instanceof RequestError && objectAt(thrown.data).details;
  const error = oneLine([messageOf(thrown), details].filter(Boolean).join(': '), 600);
  if (thrown instanceof InputError) return { error, fault: { kind: 'bad_agent', detail: error } };
  if (!(thrown instanceof RequestError) || thrown.code !== AUTH_REQUIRED) return { error };
  const detail = `The agent wants a login (${error}). Give it \`api\` in relay.yaml, and set it to use that API's key.`;
  return { error, fault: { kind: 'bad_agent', detail } };
}

/** An agent may put a provider's name before the model's. Of several providers, its default one is meant. */
function choose(option: SessionConfigOption, key: string, wanted: string): string | undefined {
  if (option.type !== 'select') return undefined;
  const values = option.options.flatMap((one) => ('options' in one ? one.options : [one])).map(({ value }) => value);
  const ofDefaultProvider = option.currentValue.replace(/\/.*/s, () => `/${wanted}`);
  const value =
    [wanted, ofDefaultProvider].find((one) => values.includes(one)) ?? values.find((one) => one.endsWith(`/${wanted}`));
  if (value) return value;
  const like = wanted.includes('/') ? values : values.map((one) => one.replace(/^[^/]*\//, ''));
  throw new InputError(`The agent offers no ${key} "${wanted}", which relay.yaml asks for. ${suggest(wanted, like)}`);
}

function asOffered(server: McpServer, { mcpCapabilities }: AgentCapabilities): AcpServer[] {
  const pairs = (fields: Record<string, string>): { name: string; value: string }[] =>
    Object.entries(fields).map(([name, value]) => ({ name, value }));
  if (server.type === 'stdio')
    return [{ name: server.name, command: server.command, args: server.args, env: pairs(server.env) }];
  return mcpCapabilities?.[server.type] ? [{ ...server, headers: pairs(server.headers) }] : [];
}
