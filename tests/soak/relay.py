"""The way to the forge, on loopback. It breaks, so that the forge itself stays sound."""

import re
import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

OUTAGES = ("cut", "502", "lost replies")
_WRITE = re.compile(rb"(POST|PATCH) \S*(receive-pack|/pulls(/\d+)?|/[1-9]\d*/comments) ")
_BAD_GATEWAY = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class Relay(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port, written):
        """`written` is an event, set whenever the forge has done a write."""
        super().__init__(("127.0.0.1", 0), _Connection)
        self.port, self.written, self.outage = port, written, None
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Connection(BaseRequestHandler):
    def handle(self):
        relay, client, is_write = self.server, self.request, False
        with suppress(OSError), socket.create_connection(("127.0.0.1", relay.port)) as forge:
            while data := (sender := select.select([client, forge], [], [])[0][0]).recv(1 << 16):
                if sender is forge:
                    if is_write:
                        relay.written.set()
                        if relay.outage == "lost replies":
                            return
                    is_write = False
                    client.sendall(data)
                elif relay.outage == "cut":
                    return
                elif relay.outage == "502":
                    client.sendall(_BAD_GATEWAY)
                    return
                else:
                    is_write = is_write or bool(_WRITE.match(data))
                    forge.sendall(data)
