// Preloaded into every Node process of a check. In a test runner it records each test's outcome.
"use strict";
const fs = require("fs");
const path = require("path");

const NESTED = "MIDWATCH_IN_TEST";
const stamp = String(Date.now()).padStart(16, "0");

function record(tests) {
  const lines = tests.map(([outcome, place, titles]) =>
    JSON.stringify({ outcome, place: place || "", name: titles.join(" > ") }) + "\n");
  fs.writeFileSync(path.join(__dirname, "records", `${stamp}-${process.pid}`), lines.join(""));
}

// A fault outside any test has the outcome "broken", so that no test is gone once it is mended.
const OUTSIDE = ["(outside its tests)"];

function ofJest(suite) {
  const STATUS = { passed: "passed", failed: "failed", todo: "expected_to_fail" };
  const tests = suite.testResults.map((test) => [
    test.failing && test.status === "passed" ? "expected_to_fail" : STATUS[test.status] || "skipped",
    suite.testFilePath,
    [...test.ancestorTitles.filter(Boolean), test.title],
  ]);
  if (suite.testExecError) tests.push(["broken", suite.testFilePath, tests.length ? OUTSIDE : []]);
  return tests;
}

// Whatever starts Jest calls `runCLI`, which answers with the results.
function watchJest() {
  const Module = require("module");
  const load = Module._load;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    if (request !== "@jest/core") return loaded;
    async function runCLI(...given) {
      process.env[NESTED] = "1";
      const answer = await loaded.runCLI(...given);
      if (answer.results.testResults.length) record(answer.results.testResults.flatMap(ofJest));
      return answer;
    }
    return { __esModule: true, ...loaded, runCLI };
  };
}

function ofVitest(task, file, titles) {
  const { state, errors } = task.result || {};
  if (task.tasks) {
    const tests = task.tasks.flatMap((each) => ofVitest(each, file, [...titles, each.name]));
    const ran = tests.some(([outcome]) => outcome !== "skipped");
    return errors?.length ? [...tests, ["broken", file, ran ? OUTSIDE : []]] : tests;
  }
  if (task.mode === "todo" || (task.fails && state === "pass")) {
    return [["expected_to_fail", file, titles]];
  }
  return [[{ pass: "passed", fail: "failed" }[state] || "skipped", file, titles]];
}

// A reporter on the command line would replace the project's own. But Vitest keeps each file's
// tree of tests in a map, by its id, and writes the results into it.
function watchVitest() {
  const files = {};
  const set = Map.prototype.set;
  Map.prototype.set = function (key, value) {
    if (typeof key === "string" && /^-?\w+$/.test(key) && value && Object.hasOwn(value, "filepath")) {
      if (value.id === key && value.tasks) files[key] = value;
    }
    return set.call(this, key, value);
  };
  process.env[NESTED] = "1";
  process.on("exit", () => {
    const sorted = Object.keys(files).sort().map((id) => files[id]);
    if (sorted.length) record(sorted.flatMap((file) => ofVitest(file, file.filepath, [])));
  });
}

function watchMocha() {
  const { EventEmitter } = require("events");
  const emit = EventEmitter.prototype.emit;
  const OUTCOMES = { pass: "passed", fail: "failed", pending: "skipped" };
  const tests = new Map();
  let began = false;
  EventEmitter.prototype.emit = function (event, test) {
    if (event === "start" && this.suite && this.stats) {
      began = true;
      process.env[NESTED] = "1"; // only now, since `mocha` may start the real one as a child
    }
    if (began && this.stats && Object.hasOwn(OUTCOMES, event) && test && test.titlePath) {
      const key = test.id || test;
      // A hook that fails keeps the tests after it from running, unless it is the last.
      const rest = test.file && !test.title.startsWith('"after all') ? [] : OUTSIDE;
      if (test.type === "hook") tests.set(key, ["broken", test.file, rest]);
      else if (!tests.has(key) || event === "fail") {
        tests.set(key, [OUTCOMES[event], test.file, test.titlePath().filter(Boolean)]);
      }
    }
    return emit.apply(this, arguments);
  };
  process.on("exit", () => began && record([...tests.values()]));
}

// A test of node:test is an async resource, which holds its outcome.
function watchNodeTest() {
  const tests = [];
  require("async_hooks").createHook({
    init(id, type, trigger, resource) {
      if (type === "Test") tests.push(resource);
    },
  }).enable();
  process.env[NESTED] = "1";
  process.on("exit", (code) => {
    const file = fs.realpathSync(process.argv[1]);
    const titles = (test) => (test.parent ? [...titles(test.parent), test.name] : []);
    const groups = new Set(tests.map((test) => test.parent));
    const outcome = (test) => {
      if (test.isTodo) return "expected_to_fail";
      if (test.skipped || test.filtered) return "skipped";
      return test.passed ? "passed" : "failed";
    };
    const found = tests
      .filter((test) => test.parent && test.constructor.name === "Test")
      .filter((test) => test.endTime !== null || test.skipped)
      .filter((test) => !groups.has(test) || test.error?.failureType !== "subtestsFailed")
      .map((test) => [outcome(test), file, titles(test)]);
    const faulty = code || tests.some((test) => test.error?.failureType === "hookFailed");
    if (faulty && !found.some(([outcome]) => outcome === "failed")) {
      found.push(["broken", file, found.length ? OUTSIDE : []]);
    }
    record(found);
  });
}

if (!process.env[NESTED] && require("worker_threads").isMainThread && process.argv[1]) {
  const program = path.basename(process.argv[1]).replace(/\.[cm]?js$/, "");
  if (process.env.NODE_TEST_CONTEXT) watchNodeTest();
  else if (program === "mocha" || program === "_mocha") watchMocha();
  else if (program === "vitest") watchVitest();
  else watchJest();
}
