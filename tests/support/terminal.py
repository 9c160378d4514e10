"""A terminal for programs that draw a screen: a tmux server of the test's own."""

import subprocess

from support.project import need, wait_for


class Terminal:
    def __init__(self, project, command, size=(200, 50)):
        need("tmux")
        self._project = project
        shell = f'{command}; echo "[exit $?]"; read -r line'
        self._tmux("new-session", "-d", "-x", str(size[0]), "-y", str(size[1]), "sh", "-c", shell)

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p", "-J", "-S", "-")

    @property
    def in_view(self):
        """The rows of the window, with their colours."""
        return self._tmux("capture-pane", "-p", "-e").splitlines()

    @property
    def is_on_the_alternate_screen(self):
        return self._tmux("display-message", "-p", "#{alternate_on}").strip() == "1"

    def resize(self, columns, rows):
        self._tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def shows(self, text):
        try:
            wait_for(lambda: text in (screen := self.screen) or "[exit " in screen, repr(text))
            assert text in self.screen
        except AssertionError:
            print(self.screen)
            raise

    def enter(self, text):
        """Enter is pressed once the text shows, since in one burst it would count as pasted."""
        self._tmux("set-buffer", text, ";", "paste-buffer", "-p")
        self.shows(text)
        self.press("Enter")

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def close(self):
        self._tmux("kill-server")

    def _tmux(self, *args):
        project = self._project
        return subprocess.run(
            ["tmux", "-u", "-L", "t", "-f", "/dev/null", *args],
            cwd=project.repo,
            env=project.env | {"TMUX_TMPDIR": str(project.base)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=True,
        ).stdout
