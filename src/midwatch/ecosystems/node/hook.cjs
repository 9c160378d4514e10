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

// Jest and Vitest give their results in the same shape.
const STATUS = { passed: "passed", failed: "failed", todo: "expected_to_fail" };
function ofSuites(suites) {
  return suites.flatMap((suite) => {
    const file = suite.testFilePath || suite.name;
    const tests = suite.assertionResults || suite.testResults || [];
    const failed = suite.testExecError || suite.status === "failed";
    if (failed && !tests.some((test) => test.status === "failed" || test.status === "passed")) {
      return [["broken", file, []]];
    }
    return tests.map((test) => [
      STATUS[test.status] || "skipped", file, [...test.ancestorTitles.filter(Boolean), test.title],
    ]);
  });
}

// Jest loads this file again, as its `testResultsProcessor`.
module.exports = (results) => {
  record(ofSuites(results.testResults));
  return results;
};

function addOptions(...options) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
}

function has(option) {
  return process.argv.some((word) => word === option || word.startsWith(`${option}=`));
}

function watchJest() {
  if (!has("--testResultsProcessor")) addOptions(`--testResultsProcessor=${__filename}`);
}

function watchVitest() {
  if (has("--outputFile")) return; // it would take the place of this one
  const file = path.join(__dirname, `vitest-${process.pid}.json`);
  const usual = has("--reporter") ? [] : ["--reporter=default"];
  addOptions(...usual, "--reporter=json", `--outputFile.json=${file}`);
  process.on("exit", () => {
    if (fs.existsSync(file)) record(ofSuites(JSON.parse(fs.readFileSync(file, "utf8")).testResults));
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
      const hook = test.type === "hook";
      if (hook && test.title.startsWith('"before')) tests.set(key, ["broken", test.file, []]);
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
    record(found.length || !code ? found : [["broken", file, []]]);
  });
}

if (!process.env[NESTED] && require("worker_threads").isMainThread && process.argv[1]) {
  const program = path.basename(process.argv[1]).replace(/\.[cm]?js$/, "");
  if (process.env.NODE_TEST_CONTEXT) watchNodeTest();
  else if (program === "mocha" || program === "_mocha") watchMocha();
  else if (program === "jest" || program === "vitest") {
    process.env[NESTED] = "1";
    (program === "jest" ? watchJest : watchVitest)();
  }
}
