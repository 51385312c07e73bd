"""A stand-in for the Hugging Face Hub on this machine, which its real client talks to."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMITS = {"main": "a" * 40, "v2": "b" * 40}
ADDRESS = re.compile(r"(?:/api/models)?/([^/]+/[^/?]+)(?:/(\w+)/([^/?]+)/?([^?]*))?")


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models = {}
        """A name to the folder that it serves."""
        self.requests, self.fetched = [], []
        self.fails_at = self.stalls_at = None
        """A part of the address of the requests that get an error, or no answer."""
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append(self.path)
        name, kind, revision, file = ADDRESS.match(self.path).groups()
        commit = COMMITS.get(revision or "main", revision)
        if hub.stalls_at and hub.stalls_at in self.path:
            return hub.closed.wait(20)
        if hub.fails_at and hub.fails_at in self.path:
            return self.answer(400)
        if name not in hub.models:
            return self.answer(404, headers={"X-Error-Code": "RepoNotFound"})
        folder = hub.models[name]
        files = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
        if kind == "resolve":
            return self.send_file(file, files.get(file), commit)
        if kind == "tree":
            body = [
                {"type": "file", "path": file, "size": path.stat().st_size, "oid": file}
                for file, path in files.items()
            ]
        else:
            body = {"id": name, "sha": commit, "siblings": [{"rfilename": file} for file in files]}
        return self.answer(200, json.dumps(body).encode())

    do_HEAD = do_GET

    def send_file(self, file, path, commit):
        headers = {"X-Repo-Commit": commit}
        if path is None:
            return self.answer(404, headers={**headers, "X-Error-Code": "EntryNotFound"})
        if self.command == "GET":
            self.server.fetched.append(file)
        body = path.read_bytes()
        return self.answer(200, body, {**headers, "ETag": hashlib.sha256(body).hexdigest()})

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for header in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
