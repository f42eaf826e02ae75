"""A scripted model on loopback, in the four streaming dialects that the hosts speak."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    tool: str
    arguments: dict | str


def named(*events):
    return "".join(f"event: {kind}\ndata: {json.dumps({'type': kind, **body})}\n\n" for kind, body in events)


def unnamed(*chunks):
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)


def messages(turn, serial):
    if isinstance(turn, Call):
        opening = {"type": "tool_use", "id": f"toolu_{serial}", "name": turn.tool, "input": {}}
        rest = {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}
        reason = "tool_use"
    else:
        opening = {"type": "text", "text": ""}
        rest = {"type": "text_delta", "text": turn}
        reason = "end_turn"
    message = {
        "id": f"msg_{serial}",
        "type": "message",
        "role": "assistant",
        "model": "claude-haiku-4-5",
        "content": [],
    }
    return named(
        ("message_start", {"message": {**message, "usage": {"input_tokens": 100, "output_tokens": 0}}}),
        ("content_block_start", {"index": 0, "content_block": opening}),
        ("content_block_delta", {"index": 0, "delta": rest}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}}),
        ("message_stop", {}),
    )


def responses(turn, serial):
    if isinstance(turn, str):
        item = {
            "type": "message",
            "id": f"msg_{serial}",
            "role": "assistant",
            "content": [{"type": "output_text", "text": turn}],
        }
    elif isinstance(turn.arguments, str):
        item = {"type": "custom_tool_call", "call_id": f"call_{serial}", "name": turn.tool, "input": turn.arguments}
    else:
        arguments = json.dumps(turn.arguments)
        item = {"type": "function_call", "call_id": f"call_{serial}", "name": turn.tool, "arguments": arguments}
    response = {
        "id": f"resp_{serial}",
        "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
    }
    return named(
        ("response.created", {"response": response}),
        ("response.output_item.done", {"item": item}),
        ("response.completed", {"response": response}),
    )


def completions(turn, serial):
    delta = {"role": "assistant", "content": turn}
    reason = "stop"
    if isinstance(turn, Call):
        function = {"name": turn.tool, "arguments": json.dumps(turn.arguments)}
        call = {"index": 0, "id": f"call_{serial}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
        reason = "tool_calls"
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    chunk = {
        "id": f"chat_{serial}",
        "choices": [{"index": 0, "delta": delta, "finish_reason": reason}],
        "usage": usage,
    }
    return unnamed(chunk) + "data: [DONE]\n\n"


def contents(turn, serial):
    part = {"text": turn}
    if isinstance(turn, Call):
        part = {"functionCall": {"name": turn.tool, "args": turn.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    return unnamed({"candidates": [candidate], "usageMetadata": usage})


DIALECTS = {
    "messages": messages,
    "responses": responses,
    "completions": completions,
    "streamGenerateContent": contents,
}


class Model(ThreadingHTTPServer):
    """`play` takes a generator. It is sent each request as text, and yields words, a `Call` or an HTTP status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.heard = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def play(self, script):
        self.script = script
        next(script)

    def turn(self, request):
        self.heard.append(request)
        try:
            return self.script.send(request)
        except StopIteration:
            return "Finished."


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        text = self.rfile.read(int(self.headers["content-length"])).decode()
        route = self.path.partition("?")[0].replace(":", "/")
        dialect = DIALECTS.get(route.rpartition("/")[2])
        if dialect is None:
            self.fail(404)
            return
        # Hosts also ask for titles and summaries. Those offer no tools, and are no turn of the script.
        is_turn = '"tools"' in text and '"tools":[]' not in text and '"functionDeclarations":[]' not in text
        turn = self.server.turn(text) if is_turn else "Untitled"
        if isinstance(turn, int):
            self.fail(turn)
        else:
            self.reply(200, "text/event-stream", dialect(turn, len(self.server.heard)))

    def fail(self, status):
        message = {401: "invalid api key", 429: "rate limit exceeded"}.get(status, "unknown")
        self.reply(status, "application/json", json.dumps({"error": {"code": status, "message": message}}))

    def reply(self, status, kind, text):
        body = text.encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", len(body))
        self.send_header("retry-after-ms", 1)
        self.end_headers()
        self.wfile.write(body)
