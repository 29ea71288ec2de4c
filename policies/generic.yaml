# For any other runner. Give `policy.test`, and add the runner's own configuration to `policy.locked`.
extends: common
setup_inputs:
  - "**/{package.json,package-lock.json,npm-shrinkwrap.json,pnpm-*.yaml,yarn.lock,.npmrc}"
  - "**/{pyproject.toml,setup.py,setup.cfg,requirements*.txt,*.lock}"
  - "**/{go.mod,go.sum,Cargo.toml,Gemfile,composer.json,mix.exs,pom.xml,*.gradle,*.gradle.kts,*.csproj}"
tests:
  - "**/{test,tests,__tests__,spec,testdata}/**"
  - "**/{*.test.*,*.spec.*,*_test.*,*_spec.*,test_*.*}"
locked:
  - "**/{Makefile,GNUmakefile,makefile,justfile,Rakefile,CMakeLists.txt,meson.build}"
  - "**/{package.json,package-lock.json,pnpm-*.yaml,.npmrc,*.lock,pyproject.toml,conftest.py,go.mod,go.sum,Cargo.toml}"
  - "**/{Gemfile,.rspec,composer.json,phpunit.xml*,mix.exs,pom.xml,*.gradle,*.gradle.kts,gradlew,mvnw,*.csproj,.mocharc*}"
