"""JavaScript and TypeScript on Node, with npm, pnpm or Yarn."""

import json
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from midwatch.core.locations import Location, in_data_home
from midwatch.ecosystems import settings_files
from midwatch.ecosystems.ecosystem import (
    Detected,
    Ecosystem,
    Files,
    Installed,
    Language,
    MixedEdit,
    Project,
    Reporter,
    Signs,
)
from midwatch.ecosystems.node.reporter import NodeReporter
from midwatch.ecosystems.settings_files import Table

_RUNNER_KEYS = "scripts config jest mocha ava tap c8 nyc vitest eslintConfig lint-staged"


class Node(Ecosystem):
    name = "node"
    files = Files(
        source="*.[jt]s *.[jt]sx *.[cm][jt]s *.[cm][jt]sx *.vue",
        generated="npm-shrinkwrap.json *.min.js *.min.css *.js.map *.css.map",
        fixtures="__tests__/ __fixtures__/ __mocks__/ __snapshots__/",
        runner="""
            jest.config.* jest.setup.* vitest.config.* vitest.setup.* vitest.workspace.*
            vite.config.* .mocharc* ava.config.* playwright.config.* karma.conf.* .nycrc* .c8rc*
            .npmrc .yarnrc* eslint.config.* .eslintrc* .eslintignore tsconfig*.json
            **/node_modules/.bin/ /.husky/ node.config.json bunfig.toml .pnpmfile.cjs
        """,
        mixed="package.json",
        manifests="package.json npm-shrinkwrap.json pnpm-workspace.yaml *.lockb",
    )
    installed = Installed(
        folders=["node_modules"],
        programs="node_modules/.bin",
        places=["{}", ".bin/{}"],
        user_caches=[
            ("npm", Location("~/.npm", "npm_config_cache")),
            ("pnpm", in_data_home("pnpm")),
            ("yarn", Location("~/.yarn/berry", "YARN_GLOBAL_FOLDER")),
            ("bun", Location("~/.bun", "BUN_INSTALL", "install/cache")),
        ],
    )
    signs = Signs(
        interpreter="node",
        crash=r"^npm (?:error|ERR!)|^Node\.js v\d|Command failed with exit code",
        missing=r"""Cannot find (?:module|package) ['"]?(\w[\w.-]*|@[\w./-]+)""",
    )

    language = Language(
        {
            **dict.fromkeys((".js", ".jsx", ".cjs", ".mjs"), "tree_sitter_javascript:language"),
            **dict.fromkeys((".ts", ".cts", ".mts"), "tree_sitter_typescript:language_typescript"),
            ".tsx": "tree_sitter_typescript:language_tsx",
        },
        test=r"(await )?(t\.)?(test|it|describe|suite)(\.each)?\(",
        assertion=r"(assert|expect)\b|[^{\n]*\.should\."
        r"|\w+\.(ok|ifError|throws|rejects|(not|deep|strict|Deep|Strict)*[eE]qual)\("
        r"|(s\d?)?t\.(?!test|end|plan|log|comment|skip|todo|mock|teardown|after|before)[\w.]+\(",
        exact=r"===?|(?<!not\.)(?<!not)(?<!notStrict)(?<!notDeep)(?<!not\.to)(?<!ThanOr)"
        r"([eE]qual|toBe\(|\.is\(|same\(|eql\(|Snapshot)",
        runner_probe=(
            r"JEST_WORKER_ID|env\.VITEST|NODE_TEST_CONTEXT"
            r"""|typeof (global\.)?(jest|vi|it|describe)\b|NODE_ENV\s*[!=]==?\s*['"]test"""
        ),
        suppression=r"//\s*(eslint-disable|@ts-(ignore|nocheck|expect-error)|biome-ignore).*"
        r"|/\*\s*(eslint-disable|@ts-ignore|(istanbul|c8|v8) ignore).*?\*/",
    )

    def detect(self, project: Project) -> Detected | None:
        try:
            package = json.loads(project.read("package.json"))
            script = package["scripts"]["test"].strip()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None
        if not script or "no test specified" in script:
            return None
        tool, setup = _package_manager(project.files, package)
        watches = re.search(r"\bvitest\b(?!.*\brun\b)|react-scripts test", script)  # but not in CI
        check = f"CI=true {tool} test" if watches else f"{tool} test"
        return Detected(tool, check, setup)

    def setup_for(self, folder: Path, root: Path, detected: str) -> str:
        if str(folder) == "node_modules" and re.search(r"\b(npm|pnpm|yarn)\b", detected):
            return detected
        return "npm ci" if (root / folder.parent / "package-lock.json").exists() else "npm install"

    def reporters(self, worktree: Path, scratch: Path) -> Sequence[Reporter]:
        return [NodeReporter(worktree, scratch)]

    def definitions(self, text: str) -> Collection[str]:
        return ["package.json"] if re.search(r"\b(npm|pnpm|yarn|bun)\b", text) else []

    def put_back(self, edit: MixedEdit) -> str:
        old = edit.old or ""
        try:
            was, now = json.loads(old or "{}"), json.loads(edit.new or "{}")
            restored = settings_files.with_keys_of(was, now, _RUNNER_KEYS)
            _keep_new_scripts(was, now, restored)
            return edit.new if restored == now else json.dumps(restored, indent=2)
        except settings_files.UNREADABLE:
            return old


def _package_manager(files: frozenset[str], package: Table) -> tuple[str, str | None]:
    """Its name, and the command that installs the dependencies, if there are any."""
    if "pnpm-lock.yaml" in files:
        return "pnpm", "pnpm install --frozen-lockfile"
    if "yarn.lock" in files:
        return "yarn", "yarn install"
    if files & {"package-lock.json", "npm-shrinkwrap.json"}:
        return "npm", "npm ci"
    if (named := str(package.get("packageManager")).partition("@")[0]) in ("pnpm", "yarn"):
        return named, f"{named} install"
    installs = any(map(package.get, ("dependencies", "devDependencies", "workspaces")))
    return "npm", "npm install" if installs else None


def _keep_new_scripts(was: Table, now: Table, restored: Table) -> None:
    """A new script is harmless, unless the package manager runs it unasked."""
    for name, script in now.get("scripts", {}).items():
        if name not in was.get("scripts", {}) and not re.match("pre|post|install$", name):
            restored.setdefault("scripts", {})[name] = script
