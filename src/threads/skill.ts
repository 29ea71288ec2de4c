import { copyFile, mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { packagePath } from '../host/package.js';

/** Where Claude Code and Codex look for a repository's skills. */
const SKILL_FOLDERS = ['.claude/skills', '.agents/skills'];

/** Teaches an orchestrating agent to use Relay. Gives the files written. */
export async function installSkill(repo: string): Promise<string[]> {
  const files = SKILL_FOLDERS.map((folder) => join(repo, folder, 'relay/SKILL.md'));
  for (const file of files) {
    await mkdir(dirname(file), { recursive: true });
    await copyFile(packagePath('skill/SKILL.md'), file);
  }
  return files;
}
