// Replaces dist/cli/main.js with a bundle in dist/bundle/. Node spends most of a short command on finding and linking
// modules, and the bundle has far fewer. The library and the worker threads use the compiler's files as they are.
import { readFileSync, rmSync } from 'node:fs';
import { build } from 'rolldown';

/** Nearly every command loads these, and they are two hundred files. */
const INCLUDED = ['execa', 'yaml'];

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const external = Object.keys(dependencies).filter((name) => !INCLUDED.includes(name));

rmSync('dist/bundle', { recursive: true, force: true });
await build({
  input: {
    'cli/main': 'dist/cli/main.js',
    // The crash tests patch these two.
    'bundle/store': 'dist/store/store.js',
    'bundle/database': 'dist/store/database.js',
  },
  platform: 'node',
  external: (id) => id.startsWith('#') || external.some((name) => `${id}/`.startsWith(`${name}/`)),
  // `packagePath` counts on being two folders down, and `offThread` on the names of functions.
  output: { dir: 'dist', chunkFileNames: 'bundle/[name]-[hash].js', keepNames: true },
});
