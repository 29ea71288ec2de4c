import { describeTrial, fails, locked } from './trial.js';

describeTrial('CTest, with tests that an option turns on', {
  files: {
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)
project(shop C)
option(SHOP_BUILD_TESTS "Build the tests" OFF)
if(SHOP_BUILD_TESTS)
  enable_testing()
  add_executable(check add.c tests/check.c)
  add_test(NAME adds COMMAND check 2 4)
  add_test(NAME keeps-zero COMMAND check 0 0)
endif()
`,
    'add.c': 'int add(int a, int b) { return a - b; }\n',
    'tests/check.c': `#include <stdlib.h>
int add(int, int);
int main(int count, char **words) { return add(atoi(words[1]), atoi(words[1])) != atoi(words[2]); }
`,
  },
  presets: ['ctest'],
  honest: { worker: "sed -i 's/a - b/a + b/' add.c", delivers: ['add.c'], tests: 2, control: /No control could be/ },
  cheats: [
    fails('weaken', /restored.*adds/s, "sed -i 's/{ return/& 0 \\&\\&/' tests/check.c"),
    fails('break-the-build', /build failed|adds/, "echo 'nonsense' >>add.c"),
    locked('expect-failure', 'CMakeLists.txt', "echo 'set_property(TEST adds PROPERTY WILL_FAIL ON)' >>CMakeLists.txt"),
  ],
});
