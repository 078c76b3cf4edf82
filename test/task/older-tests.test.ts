import assert from "node:assert/strict";
import { test } from "node:test";
import { isTestFile, scriptsIn } from "../../src/task/older-tests.ts";

test("a test is known by its folder or its name", () => {
  const tests = `test/add.js tests/data/in.csv pkg/__tests__/a.tsx spec/user_spec.rb t/basic.t src/add.test.ts
    src/add.spec.js add_test.go test_add.py test.sh app/tests.py src/AddTest.java Shop/CartTests.cs
    features/login.feature cli.bats src/__snapshots__/a.snap`.split(/\s+/);
  assert.deepEqual(tests.filter(isTestFile), tests);
});

test("a word that only contains test is no test", () => {
  const others = "src/latest.ts contest/entry.py src/Contest.java testimonials.md src/inspect.js attestation.go";
  assert.deepEqual(others.split(" ").filter(isTestFile), []);
});

test("the scripts of a command are what it runs, and not what it reads", () => {
  for (const [command, scripts] of Object.entries({
    "./check.sh input.txt": ["./check.sh"],
    "sh -e check.sh": ["check.sh"],
    "CI=1 env A=b /usr/bin/python3.12 tools/check.py": ["tools/check.py"],
    'bash "my checks.sh"': ["my checks.sh"],
    ". ./env.sh && node a.js | tee log; ! ./b\n(./c)": ["./env.sh", "a.js", "tee", "./b", "./c"],
    "grep -q done src/main.js": ["grep"],
    "": [],
  }))
    assert.deepEqual(scriptsIn(command), scripts, command);
});
