/** Where every sandbox has the repository. Reports name files by it. */
export const REPO_INSIDE = '/relay/repo';
