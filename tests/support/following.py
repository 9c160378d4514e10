"""A run that follows its pull requests, killed at chosen points and started again."""

import signal

from support.project import wait_for

FORGE = '[forge]\npoll = "0.2s"\n'


class Run:
    """Each life of the command ends at the next of `kills`. Later ones are a plain `run`."""

    def __init__(self, project, *args, kills=(), check="true"):
        self._project, self.kills = project, list(kills)
        self._start(*project.run_args(*args, check=check))

    def _start(self, *args):
        env = {"MIDWATCH_CRASH_AT": self.kills[0]} if self.kills else {}
        self.process = self._project.start(*args, "--wait", env=env)

    def _is_over(self):
        if self.kills and self.process.poll() == -signal.SIGKILL:
            assert "crash point" in self._project.finish(self.process, None).stderr
            self.kills.pop(0)
            self._start("run")
        return self.process.poll() is not None

    @property
    def output(self):
        return "".join(log.read_text() for log in self.process.logs)

    def until(self, condition, what):
        def holds():
            is_over = self._is_over()
            value = condition()
            assert value or not is_over, f"it ended before {what}:\n{self.output}"
            return value

        try:
            return wait_for(holds, what, seconds=240, pause=0.2)
        except AssertionError as error:
            error.add_note(self.output)
            raise

    def finish(self, code=0):
        self.until(self._is_over, "the end")
        assert not self.kills, "these points were never reached"
        return self._project.finish(self.process, code)
