"""A scripted model behind OpenAI's chat API, on loopback."""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_scripts = {}


def script(*turns, say=" | ".join, agent="main"):
    """Make each turn's calls, then `say(results)`. `agent` is a word of the system prompt."""
    _scripts[agent] = (turns, say)


def next_turn(system, results):
    turns, say = next((own for name, own in _scripts.items() if name in system), _scripts["main"])
    done = 0
    for calls in turns:
        if len(results) <= done:
            return None, calls
        done += len(calls)
    return say(results) or "Nothing to do.", []


def _text(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _body(kind, choice):
    body = {"id": "1", "object": f"chat.completion{kind}", "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return json.dumps(body | {"choices": [{"index": 0} | choice], "usage": usage})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        said = request["messages"]
        system = _text(said[0]["content"])
        text, calls = next_turn(system, [_text(m["content"]) for m in said if m["role"] == "tool"])
        message = {"role": "assistant", "content": text}
        if calls:
            message["tool_calls"] = [
                {
                    "index": index,
                    "id": uuid.uuid4().hex,
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for index, (name, arguments) in enumerate(calls)
            ]
        ending = {"finish_reason": "tool_calls" if calls else "stop"}
        if streams := request.get("stream"):
            words = [{"content": word} for word in re.findall(r"\S+\s*", text or "")]
            choices = [{"delta": delta} for delta in [message | {"content": ""}, *words]]
            events = [_body(".chunk", choice) for choice in [*choices, {"delta": {}} | ending]]
            sent = "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])
        else:
            sent = _body("", {"message": message} | ending)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write(sent.encode())

    def log_message(self, *args):
        pass


_server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
threading.Thread(target=_server.serve_forever, daemon=True).start()
URL = f"http://127.0.0.1:{_server.server_port}/v1"
