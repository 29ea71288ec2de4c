/** The folder that holds every provision. */
export const TOOLS = '/opt/relay';

/** Something that Relay puts in a container, read-only, at `path`: a file of its making, or a host file or folder. */
export type Provision = { path: string; content: string | Buffer; mode?: number } | { path: string; source: string };
