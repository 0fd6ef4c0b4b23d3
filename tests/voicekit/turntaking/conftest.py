import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def serve():
    """`serve(chunks, status, gap_s)` starts a loopback server; gives its URL and its requests."""
    servers, over = [], threading.Event()

    def start(chunks, status=200, gap_s=0):
        requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                requests.append((self.path, self.headers, body))
                with suppress(OSError):
                    self.send_response(status)
                    self.end_headers()
                    for chunk in chunks:
                        over.wait(gap_s)
                        self.wfile.write(chunk)

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,)).start()
        return f"http://127.0.0.1:{servers[-1].server_port}", requests

    yield start
    over.set()
    for server in servers:
        server.shutdown()
        server.server_close()
