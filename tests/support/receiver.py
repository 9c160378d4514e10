"""A notification service on loopback, for Apprise's json:// URLs."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECRET = "s3cret-hook-path"


class Receiver:
    def __init__(self):
        self.status, self.requests, self.taken = 200, [], []
        self.answering = threading.Event()  # cleared, it hangs
        self.answering.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status = receiver.status
                receiver.requests.append(message)
                receiver.answering.wait()
                if status == 200:
                    receiver.taken.append(message)
                self.send_response(status)
                self.end_headers()

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *args: None
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        # Apprise's own time limit is lifted, so that Midwatch's are what is tested.
        self.url = f"json://127.0.0.1:{self._server.server_port}/{SECRET}?rto=600"

    @property
    def titles(self):
        return [message["title"].removeprefix("Midwatch: ") for message in self.taken]

    @property
    def bodies(self):
        return [message["message"] for message in self.taken]

    def close(self):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()
