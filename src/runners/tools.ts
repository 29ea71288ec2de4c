/**
 * Where setup puts a package manager that the machine lacks, or has in another version. It lies outside the project, so
 * it adds nothing to the project's dependencies, and it leads the PATH of setup, builds, tests and agents.
 */
export const TOOLS = '$HOME/.local/relay';

export const TOOLS_ON_PATH = `PATH=${TOOLS}/bin:$PATH\n`;
