"""`oven-lsp-server`, in sessions of the Language Server Protocol on its standard streams."""

import io
import json
import subprocess

from .toolchain import find

URI = "file:///kernel.mlir"
SOURCE = """\
func.func @fill(%p: !llvm.ptr, %x: f32) {
  %i = oven.thread_id x : i32
  oven.store %x, %p, %i : (f32, !llvm.ptr, i32)
  return
}
"""


def frame(method, params=None, id=None):
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    body = json.dumps(message if id is None else message | {"id": id}).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


def session(text, *frames):
    """Opens a document and sends the frames. Returns the server's messages from the opening on."""
    document = {"uri": URI, "languageId": "mlir", "version": 1, "text": text}
    start = frame("initialize", {}, "start")
    start += frame("textDocument/didOpen", {"textDocument": document})
    sent = b"".join([start, *frames, frame("shutdown", id="end"), frame("exit")])
    server = subprocess.run([find("oven-lsp-server")], input=sent, capture_output=True, timeout=60)
    assert server.returncode == 0, server.stderr

    stream, messages = io.BytesIO(server.stdout), []
    while header := stream.readline():
        assert stream.readline() == b"\r\n"
        messages.append(json.loads(stream.read(int(header.removeprefix(b"Content-Length:")))))
    assert (messages[0]["id"], messages[-1]["id"]) == ("start", "end")
    return messages[1:-1]


def ask(method, line, character, text=SOURCE):
    place = {"textDocument": {"uri": URI}, "position": {"line": line, "character": character}}
    _, answer = session(text, frame(f"textDocument/{method}", place, 1))
    return answer["result"]


def test_a_verifiers_error_is_shown_until_it_is_mended():
    document = {"uri": URI, "version": 2}
    change = {"textDocument": document, "contentChanges": [{"text": SOURCE}]}
    broken = SOURCE.replace("%x, %p, %i : (f32, !llvm.ptr, i32)", "%x, %x, %i : (f32, f32, i32)")
    before, after = session(broken, frame("textDocument/didChange", change))
    (error,) = before["params"]["diagnostics"]
    assert error["message"].startswith("'oven.store' op")
    assert error["range"]["start"] == {"line": 2, "character": 2}
    assert after["params"]["diagnostics"] == []


def test_deep_nesting_is_read():
    (message,) = session(f"#a = {'[' * 19_000}{']' * 19_000}")
    assert message["params"]["diagnostics"] == []


def test_hovering_shows_an_ops_generic_form():
    assert '"oven.thread_id"()' in ask("hover", 1, 10)["contents"]["value"]


def test_an_operand_leads_to_its_definition():
    (place,) = ask("definition", 2, 22)
    assert place["range"]["start"] == {"line": 1, "character": 2}


def test_the_dialects_ops_are_completed():
    items = ask("completion", 2, 7, SOURCE.replace("oven.store", "oven. "))["items"]
    assert {"store", "barrier", "thread_id"} <= {item["label"] for item in items}


def test_every_cut_of_a_file_is_answered():
    """An editor sends text at each keystroke, and asks for completions at its end."""
    frames = []
    for length in range(len(SOURCE)):
        text = SOURCE[:length]
        document = {"textDocument": {"uri": URI, "version": 2 + length}}
        end = {"line": text.count("\n"), "character": len(text.rpartition("\n")[2])}
        frames += [
            frame("textDocument/didChange", document | {"contentChanges": [{"text": text}]}),
            frame("textDocument/completion", document | {"position": end}, length),
        ]
    answered = [message["id"] for message in session("", *frames) if "result" in message]
    assert answered == list(range(len(SOURCE)))
