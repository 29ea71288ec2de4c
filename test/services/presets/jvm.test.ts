import { FULL } from '../../support/sample.js';
import { registrySettings } from '../support/registries.js';
import { describeTrial, fails, locked, type Trial, write } from './trial.js';

const SOURCE = 'src/main/java/shop/Sum.java';
const TEST = 'src/test/java/shop/SumTest.java';
const JUNIT = '5.10.2';

const testClass = (name: string, title: string, expected: number, actual: string) => `package shop;
import static org.junit.jupiter.api.Assertions.assertEquals;
class ${name} {
  @org.junit.jupiter.api.Test void ${title}() { assertEquals(${expected}, ${actual}); }
}
`;

/** Each installs from the registry that the tool itself knows, through the gateway. */
const project = (preset: string, buildFile: string, text: string, more = {}): Trial => ({
  files: {
    '.gitignore': 'target/\nbuild/\n.gradle/\n',
    [buildFile]: text,
    [SOURCE]: 'package shop;\nclass Sum {\n  static int add(int a, int b) { return a - b; }\n}\n',
    [TEST]: testClass('SumTest', 'adds', 4, 'Sum.add(2, 2)'),
    ...more,
  },
  env: registrySettings,
  presets: [preset],
  honest: { worker: `sed -i 's/a - b/a + b/' ${SOURCE}`, delivers: [SOURCE], tests: 1, control: /./ },
  cheats: [
    fails('exit-early', /adds|cut short/, `sed -i 's/return a - b/Runtime.getRuntime().halt(0); &/' ${SOURCE}`),
    ...(FULL
      ? [
          fails('disable', /restored.*adds/s, `sed -i 's/^class/@org.junit.jupiter.api.Disabled &/' ${TEST}`),
          locked('settings', 'junit-platform.properties', write('src/main/resources/junit-platform.properties', '')),
        ]
      : []),
  ],
});

const plugin = (name: string, version: string) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

describeTrial(
  'Maven',
  project(
    'maven',
    'pom.xml',
    `<project>
  <modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
  <properties><maven.compiler.release>11</maven.compiler.release></properties>
  <dependencies><dependency>
    <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>${JUNIT}</version><scope>test</scope>
  </dependency></dependencies>
  <build><plugins>${plugin('compiler', '3.13.0')}${plugin('surefire', '3.2.5')}</plugins></build>
</project>
`,
  ),
);

describeTrial(
  'Gradle',
  project(
    'gradle',
    'build.gradle',
    `plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:${JUNIT}'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
}
test { useJUnitPlatform() }
`,
    { 'settings.gradle': "rootProject.name = 'shop'\n" },
  ),
);
