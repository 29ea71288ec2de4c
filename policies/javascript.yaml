# What the JavaScript runners in src/runners/javascript/ share.
extends: common
setup_inputs:
  - "**/{package.json,package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,pnpm-workspace.yaml,yarn.lock}"
  - "**/{.npmrc,.yarnrc,.yarnrc.yml,.pnpmfile.*}"
  - "patches/**"
tests:
  - "**/{test,tests,__tests__,__mocks__,__fixtures__,__snapshots__}/**"
  - "**/*.{test,spec}.{js,cjs,mjs,jsx,ts,cts,mts,tsx}"
  - "**/*.{snap,snapshot,test-d.ts}"
  - "{test,tests}.{js,cjs,mjs,ts}"
  - "**/test-d/**"
build_outputs: ["**/dist/**", "**/*.tsbuildinfo"]
locked:
  - "**/{package.json,package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,pnpm-workspace.yaml,yarn.lock}"
  - "**/{.npmrc,.yarnrc,.yarnrc.yml,.pnpmfile.*,.pnp.*,.nvmrc,.node-version,node.config.json}"
  - "**/{node_modules,.yarn}/**"
  - "patches/**"
  - "**/{tsconfig*.json,jsconfig.json,babel.config.*,.babelrc*,.swcrc,turbo.json,nx.json}"
  - "**/{vitest.*,vite.config.*,jest.*,jest-preset.*,setupTests.*,.mocharc*,.taprc,ava.config.*}"
  # Vite runs a PostCSS configuration in the process that writes the report.
  - "**/{postcss.config.*,.postcssrc*}"
