import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { type AgentConfig, isVendor } from '../../model/config.js';
import { sha256 } from '../../model/digest.js';
import { InputError, messageOf, RelayError } from '../../model/errors.js';
import { VENDORS } from '../vendors/index.js';
import { holdsCredential, isCredentialFile, ownersSecrets, withoutCredentials } from './credentials.js';
import { MCP_FILES, type McpServer, readMcpServers } from './mcp.js';

const MAX_FILES = 2000;
const MAX_BYTES = 20 * 1024 * 1024;
const SKIPPED = ['.git', 'node_modules', '.venv', '__pycache__'];
const VENDOR_FOLDERS = ['skills', 'agents', 'commands'];

export interface SettingsFile {
  path: string;
  content: Buffer;
  executable: boolean;
}

/** What an agent is given of the owner's settings folder. */
export interface AgentSettings {
  files: SettingsFile[];
  servers: McpServer[];
  /** Of `files` and `servers`. */
  sha256: string;
  /** The files that were left out, or had a credential taken out of them. */
  withheld: string[];
}

/**
 * Read afresh for each run. A vendor's CLI gets only its skills, subagents, commands, instructions and MCP servers, so
 * its own folder can be named as it is, with the logins, hooks and history in it. Any other agent gets the whole folder.
 */
export async function readSettings(agent: AgentConfig): Promise<AgentSettings | undefined> {
  const { settings: folder } = agent;
  if (!folder) return undefined;
  const vendor = isVendor(agent) ? VENDORS[agent.agent].settings : undefined;
  const mcpFiles = [...MCP_FILES, ...(vendor ? [vendor.mcpFile] : [])];
  const wanted = vendor && [...VENDOR_FOLDERS, vendor.instructionsFile, ...mcpFiles];
  const found = await filesIn(folder, wanted).catch((error: unknown) => {
    if (error instanceof RelayError) throw error;
    throw new InputError(`The agent's settings cannot be read: ${messageOf(error)}.`, {
      fix: 'Correct `settings` in relay.yaml.',
    });
  });

  const secrets = ownersSecrets(agent);
  const [files, servers, withheld] = [[] as SettingsFile[], new Map<string, McpServer>(), [] as string[]];
  for (const { path, content: original, executable } of found) {
    const content = withoutCredentials(path, original, secrets);
    const listed = mcpFiles.includes(path) ? readMcpServers(join(folder, path), content) : undefined;
    const isCopied = !(vendor && listed);
    const given = isCopied ? String(content) : JSON.stringify(listed);
    const leftOut = isCredentialFile(basename(path)) || (await holdsCredential(given));
    if (leftOut || !content.equals(original)) withheld.push(path);
    if (leftOut) continue;
    if (isCopied) files.push({ path, content, executable });
    for (const server of listed ?? []) servers.set(server.name, server);
  }
  const manifest = files.map(({ path, content, executable }) => [path, sha256(content), executable]);
  return { files, servers: [...servers.values()], sha256: sha256(JSON.stringify([manifest, ...servers])), withheld };
}

/** The same, with a flaw in the folder as a value, since that is for the owner to mend and no failure of the host. */
export function settingsOrProblem(agent: AgentConfig): Promise<AgentSettings | InputError | undefined> {
  return readSettings(agent).catch((error: unknown) => (error instanceof InputError ? error : Promise.reject(error)));
}

/** In a fixed order. Links are followed, since skills are often linked in from elsewhere. */
async function filesIn(folder: string, wanted?: string[]): Promise<SettingsFile[]> {
  const files: SettingsFile[] = [];
  let [entries, bytes] = [0, 0];
  const visit = async (below: string, ancestors: string[]): Promise<void> => {
    const real = await realpath(join(folder, below));
    if (ancestors.includes(real)) return;
    for (const name of (await readdir(real)).sort()) {
      if (SKIPPED.includes(name) || (wanted && !below && !wanted.includes(name))) continue;
      const path = join(below, name);
      // A link may lead nowhere.
      const found = await stat(join(real, name)).catch(() => undefined);
      bytes += found?.isFile() ? found.size : 0;
      if (++entries > MAX_FILES || bytes > MAX_BYTES) {
        throw new InputError(`${folder} holds more than ${MAX_FILES} files and folders, or more than 20 MB.`, {
          fix: 'Give `settings` in relay.yaml a folder with only what the agent needs.',
        });
      }
      if (found?.isDirectory()) await visit(path, [...ancestors, real]);
      if (found?.isFile())
        files.push({ path, content: await readFile(join(real, name)), executable: (found.mode & 0o100) > 0 });
    }
  };
  await visit('', []);
  return files;
}
