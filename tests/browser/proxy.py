"""A reverse proxy that serves a server under a path of its own, as a lab's web server would."""

import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_OF_ONE_HOP = ("connection", "host", "transfer-encoding")


@contextmanager
def proxying(origin, prefix, strips):
    """Yields the proxy's own origin. It has nothing outside `prefix`, which it `strips` or not."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith(prefix):
                return self.send_error(404)
            path = self.path.removeprefix(prefix) if strips else self.path
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {k: v for k, v in self.headers.items() if k.lower() not in _OF_ONE_HOP}
            headers["X-Forwarded-Host"] = self.headers["host"]
            behind = HTTPConnection(urlsplit(origin).netloc)
            behind.request(self.command, path, body, headers)
            with behind.getresponse() as answer:
                self.send_response_only(answer.status)
                for name, value in answer.getheaders():
                    if name.lower() not in _OF_ONE_HOP:
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer.read())
            return behind.close()

        do_GET = do_POST = forward

    class Proxy(ThreadingHTTPServer):
        request_queue_size = 64

    with Proxy(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()
