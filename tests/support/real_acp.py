"""The pinned Gemini CLI and OpenCode, in a scratch home, able to reach only the scripted model."""

import json
import os
import platform
import sys
from pathlib import Path

import pytest

from support.acp_apis import GEMINI_MODEL
from support.model_server import Always, Call, Say
from support.real_agents import RealAgent

_MODULES = Path(__file__).parents[2] / ".tools" / "node_modules"
_CPU = "arm64" if platform.machine() in ("arm64", "aarch64") else "x64"
_PROGRAMS = {
    "gemini": _MODULES / ".bin" / "gemini",
    "opencode": _MODULES / f"opencode-{sys.platform}-{_CPU}" / "bin" / "opencode",
}
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
_OPENCODE_OFF = "MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD CLAUDE_CODE EXTERNAL_SKILLS"
PRICES = {"input": 1, "output": 10, "cache_read": 0.1}  # dollars for a million tokens


class RealAcpAgent(RealAgent):
    @staticmethod
    def binary(kind):
        if _PROGRAMS[kind].exists():
            return str(_PROGRAMS[kind])
        missing = f"the pinned {kind} is not installed: run `make test-all`"
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)

    def __init__(self, kind, project, model):
        super().__init__(kind, project, model)
        if kind == "gemini":
            self.model_name = GEMINI_MODEL
            (self.home / ".gemini").mkdir()
            (self.home / ".gemini" / "settings.json").write_text(json.dumps(_GEMINI_SETTINGS))
            self.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": model.url}
            return
        self.model_name = "scripted/chosen"
        entry = {"limit": {"context": 200_000, "output": 8_000}, "cost": PRICES}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model.url}/v1", "apiKey": "dummy"},
            "models": {"usual": entry, "chosen": entry},
        }
        config = {
            "model": "scripted/usual",
            "enabled_providers": ["scripted"],
            "share": "disabled",
            "provider": {"scripted": provider},
        }
        self.env |= {f"OPENCODE_DISABLE_{part}": "1" for part in _OPENCODE_OFF.split()}
        self.env |= {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_PURE": "1",
            "npm_config_offline": "true",  # it installs a plugin in the background
        }
        model.script(Always(Say("A title")), when=lambda request: not request.body.get("tools"))

    def entry(self):
        return f'{super().entry()}model = "{self.model_name}"\n'

    def write(self, path, content="text"):
        """A call of its own editing tool."""
        if self.kind == "gemini":
            return Call("write_file", {"file_path": str(path), "content": content})
        return Call("write", {"filePath": str(path), "content": content})

    @property
    def requests(self):
        """All but OpenCode's requests for a title."""
        return [request for request in self.model.requests if request.body.get("tools")]
