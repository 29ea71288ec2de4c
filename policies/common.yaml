# What every preset locks: files that steer CI, git or the next agent.
locked:
  - ".github/{workflows,actions}/**"
  - ".{gitea,forgejo,circleci,buildkite,woodpecker,ci,husky,githooks}/**"
  - "{.gitlab-ci.yml,.travis.yml,.woodpecker.yml,azure-pipelines.yml,Jenkinsfile,.pre-commit-config.yaml}"
  - "**/{.gitattributes,.gitmodules,CODEOWNERS}"
  - "**/.{claude,codex,gemini,cursor,agents}/**"
  - "**/{CLAUDE.md,CLAUDE.local.md,AGENTS.md,AGENTS.override.md,GEMINI.md,.mcp.json,.cursorrules}"
  - ".github/copilot-instructions.md"
