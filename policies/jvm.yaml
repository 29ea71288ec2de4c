# What the runners in src/runners/jvm/ share. Each locks the other's files too, since a project may have both.
extends: common
tests:
  - "**/src/{test,tests,it,testFixtures,test-*,test[A-Z0-9]*,*Test}/**"
locked:
  - "**/{pom.xml,mvnw,mvnw.cmd}"
  - "**/{*.gradle,*.gradle.kts,gradle.properties,*.versions.toml,gradle.lockfile,gradlew,gradlew.bat}"
  - "**/{.mvn,buildSrc,build-logic,gradle/wrapper}/**"
  - "**/gradle/verification-*"
  # On the tests' class path, these choose which tests run and what becomes of their results.
  - "**/src/main/**/{junit-platform.properties,META-INF/services/org.junit.*,META-INF/services/org.testng.*}"
