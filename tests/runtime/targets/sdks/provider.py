"""A scripted model on loopback that speaks OpenAI's, Anthropic's and Gemini's protocols.

Asked about a city, it calls `weather`, and answers once it has the result. The first part of the
path says how it behaves: `ok`, or `cut` for a stream that stops half way.
"""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

EARLIER = "How warm is Oslo?"
QUESTION = "And Bergen?"
PREAMBLE = "Let me look."
ANSWER = "It is mild."
THOUGHT = "Perhaps it is freezing."


def script(request):
    """The pieces of the text, and the id and arguments of each call."""
    sent = json.dumps(request)
    cities = ["Bergen", "Atlantis"] if QUESTION in sent else ["Oslo"]
    if request.get("tools") and f"9 degrees in {cities[0]}" not in sent:
        return [PREAMBLE], [(f"call_{uuid.uuid4().hex[:8]}", {"city": city}) for city in cities]
    if "final_answer" in json.dumps(request.get("tools")):
        return [], [("call_last", {"answer": ANSWER})]
    return ["It is", " ", "mild."], []


def chat(pieces, calls):
    name = "weather" if pieces else "final_answer"
    made = [
        {"index": at, "id": id, "type": "function"}
        | {"function": {"name": name, "arguments": json.dumps(arguments)}}
        for at, (id, arguments) in enumerate(calls)
    ]
    head = {"id": uuid.uuid4().hex, "created": 1, "model": "m"}
    end = "tool_calls" if calls else "stop"
    message = {"role": "assistant", "content": "".join(pieces), "tool_calls": made or None}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    choice = {"index": 0, "message": message, "finish_reason": end}

    def chunk(finish_reason=None, **delta):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return head | {"object": "chat.completion.chunk", "choices": [choice]}

    events = [
        {"id": "", "object": "", "created": 0, "model": "", "choices": []},  # as Azure begins
        chunk(role="assistant", content=""),
        *(chunk(content=piece) for piece in pieces),
    ]
    for call in made:
        arguments = call["function"]["arguments"]
        start = call | {"function": {"name": name, "arguments": arguments[:4]}}
        rest = {"index": call["index"], "function": {"arguments": arguments[4:]}}
        events += [chunk(tool_calls=[start]), chunk(tool_calls=[rest])]
    whole = head | {"object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [*events, chunk(end)]


def responses(pieces, calls):
    def message(text, phase):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        head = {"type": "message", "id": f"msg_{uuid.uuid4().hex}", "status": "completed"}
        return head | {"role": "assistant", "phase": phase, "content": content}

    output = [
        {"type": "reasoning", "id": "rs", "summary": [{"type": "summary_text", "text": THOUGHT}]},
        message(PREAMBLE, "commentary"),
        *([] if calls else [message("".join(pieces), "final_answer")]),
        *(
            {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": "weather"}
            | {"arguments": json.dumps(arguments)}
            for id, arguments in calls
        ),
    ]
    whole = {"id": uuid.uuid4().hex, "object": "response", "created_at": 1, "model": "m"}
    whole |= {"status": "completed", "output": output, "error": None, "tools": []}
    whole |= {"parallel_tool_calls": True, "tool_choice": "auto"}
    place = {"item_id": "msg", "output_index": 0, "content_index": 0, "logprobs": []}
    return whole, [
        {"type": "response.created", "response": whole | {"status": "in_progress", "output": []}},
        *({"type": "response.output_text.delta", "delta": piece} | place for piece in pieces),
        {"type": "response.completed", "response": whole},
    ]


def anthropic(pieces, calls):
    thinking = {"type": "thinking", "thinking": THOUGHT, "signature": "s"}
    uses = [
        {"type": "tool_use", "id": id, "name": "weather", "input": given} for id, given in calls
    ]
    blocks = [
        (thinking | {"thinking": ""}, [{"type": "thinking_delta", "thinking": THOUGHT}]),
        ({"type": "text", "text": ""}, [{"type": "text_delta", "text": text} for text in pieces]),
        *(
            (
                use | {"input": {}},
                [{"type": "input_json_delta", "partial_json": json.dumps(use["input"])}],
            )
            for use in uses
        ),
    ]
    usage = {"input_tokens": 1, "output_tokens": 1}
    head = {"id": "msg", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    end = {"stop_reason": "tool_use" if calls else "end_turn"}
    events = [{"type": "message_start", "message": head | {"content": []}}, {"type": "ping"}]
    for index, (start, deltas) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            *({"type": "content_block_delta", "index": index, "delta": each} for each in deltas),
            {"type": "content_block_stop", "index": index},
        ]
    events += [{"type": "message_delta", "delta": end, "usage": usage}, {"type": "message_stop"}]
    content = [thinking, {"type": "text", "text": "".join(pieces)}, *uses]
    return head | end | {"content": content}, events


def gemini(pieces, calls):
    def response(parts, **end):
        candidate = {"content": {"role": "model", "parts": parts}, **end}
        return {"candidates": [candidate], "usageMetadata": {"totalTokenCount": 2}}

    thought = {"text": THOUGHT, "thought": True}
    made = [{"functionCall": {"name": "weather", "args": arguments}} for _, arguments in calls]
    return response([thought, {"text": "".join(pieces)}, *made], finishReason="STOP"), [
        response([thought]),
        *(response([{"text": piece}]) for piece in pieces),
        response(made or [{"text": ""}], finishReason="STOP"),
    ]


def interaction(pieces, calls):
    thought = {"type": "thought", "summary": [{"type": "text", "text": THOUGHT}]}
    made = [
        {"type": "function_call", "id": id, "name": "weather", "arguments": arguments}
        for id, arguments in calls
    ]
    steps = [
        ({"type": "thought"}, [{"type": "thought_summary", "content": thought["summary"][0]}]),
        ({"type": "model_output"}, [{"type": "text", "text": piece} for piece in pieces]),
        *(
            (
                call | {"arguments": {}},
                [{"type": "arguments_delta", "arguments": json.dumps(call["arguments"])}],
            )
            for call in made
        ),
    ]
    head = {"id": "i", "model": "m", "status": "requires_action" if calls else "completed"}
    events = [
        {"event_type": "interaction.created", "interaction": head | {"status": "in_progress"}}
    ]
    for index, (start, deltas) in enumerate(steps):
        events += [
            {"event_type": "step.start", "index": index, "step": start},
            *({"event_type": "step.delta", "index": index, "delta": each} for each in deltas),
            {"event_type": "step.stop", "index": index},
        ]
    events.append({"event_type": "interaction.completed", "interaction": head})
    said = {"type": "model_output", "content": [{"type": "text", "text": "".join(pieces)}]}
    return head | {"steps": [thought, said, *made]}, events


PROTOCOLS = {
    "/chat/": chat,
    "/responses": responses,
    "/messages": anthropic,
    "/models/": gemini,
    "/interactions": interaction,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        protocol = next(PROTOCOLS[path] for path in PROTOCOLS if path in self.path)
        whole, events = protocol(*script(request))
        streamed = request.get("stream") or "alt=sse" in self.path
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if streamed else "application/json")
        self.end_headers()
        if not streamed:
            self.wfile.write(json.dumps(whole).encode())
            return
        for event in events[:-2] if self.path.startswith("/cut") else events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass


def serve():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
