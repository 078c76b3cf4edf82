"""Runs a workflow's Python bodies for tea. Requests and replies are lines of JSON on descriptor 3."""
import ast
import datetime
import json
import os
import re
import sys

BODY = "<body>"
PICKLE_KEY = "__tea_pickle__"
SLOT_PREFIX = sys.argv.pop()
SLOT = re.compile(SLOT_PREFIX + r"(\d+)_")
NESTED_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


class Datetime(type(datetime)):
    """The module, which also answers for its class: bodies write both datetime.datetime.now() and datetime.now()."""

    def __getattr__(self, name):
        return getattr(datetime if hasattr(datetime, name) else datetime.datetime, name)


class BranchResult(dict):
    """Reads as r.state, r["state"], or r.get(key), which falls through to the branch's state."""

    def __getattr__(self, name):
        if name in self:
            return self[name]
        raise AttributeError(name)

    def __missing__(self, key):
        return self["state"][key]

    def get(self, key, default=None):
        return self[key] if key in self else self["state"].get(key, default)


def is_json(value):
    if isinstance(value, dict):
        return all(isinstance(key, str) and is_json(item) for key, item in value.items())
    if isinstance(value, (list, tuple)):
        return all(map(is_json, value))
    return value is None or isinstance(value, (str, int, float))


def truth_of(value):
    try:
        return bool(value)
    except Exception:
        return True


def pack(value):
    """As JSON. Anything else travels as a pickle, beside what other languages and templates see of it."""
    kind = type(value)
    if value is None or kind in (str, int, bool) or (kind is float and value - value == 0):
        return value
    if kind is list:
        return [pack(item) for item in value]
    if kind in (dict, BranchResult) and all(type(key) is str for key in value):
        return {key: pack(item) for key, item in value.items()}
    facts = {"type": kind.__name__}
    if isinstance(value, dict):
        view = {str(key): pack(item) for key, item in value.items()}
        facts["keys"] = [pack(key) for key in value]
    elif isinstance(value, (list, tuple, set, frozenset)):
        view = [pack(item) for item in value]
    elif isinstance(value, (int, float)) and value - value == 0:
        view = int(value) if isinstance(value, int) else float(value)
    else:
        view = str(value)
    if kind is not tuple and not isinstance(value, dict):
        facts.update(text=str(value), repr=repr(value), truth=truth_of(value))
    import pickle

    try:
        return {PICKLE_KEY: pickle.dumps(value).hex(), "view": view, **facts}
    except Exception:
        if isinstance(view, str):
            raise TypeError("%s cannot be kept in the state" % kind.__name__) from None
        return view


def unpack(mapping):
    if PICKLE_KEY not in mapping:
        return mapping
    # A tuple or a mapping with keys that are not text, from a template or a YAML file.
    if mapping[PICKLE_KEY] is None:
        view = mapping["view"]
        return dict(zip(mapping["keys"], view.values())) if "keys" in mapping else tuple(view)
    import pickle

    return pickle.loads(bytes.fromhex(mapping[PICKLE_KEY]))


class Filler(ast.NodeTransformer):
    """Puts template values in after parsing, so that none is ever read as code."""

    def __init__(self, values):
        self.values = values

    def visit_Constant(self, node):
        if isinstance(node.value, (str, bytes)):
            is_bytes = isinstance(node.value, bytes)
            text = node.value.decode("utf-8", "surrogateescape") if is_bytes else node.value
            text = SLOT.sub(lambda slot: self.values[int(slot.group(1))]["text"], text)
            node.value = text.encode("utf-8", "surrogateescape") if is_bytes else text
        return node

    def generic_visit(self, node):
        for field, name in ast.iter_fields(node):
            stands_alone = field == "id" and SLOT.fullmatch(name)
            if isinstance(name, str) and SLOT.search(name) and not stands_alone:
                message = "a template value cannot be part of a name; pass it through | safe to use it as code"
                raise SyntaxError(message, (BODY, getattr(node, "lineno", 1), 1, ""))
        return super().generic_visit(node)


def has_return(node):
    children = (child for child in ast.iter_child_nodes(node) if not isinstance(child, NESTED_SCOPES))
    return isinstance(node, ast.Return) or any(map(has_return, children))


def compile_body(source, is_expression, values):
    """The code, and how to run it: as an "expression", a "function" or a "script"."""
    tree = ast.parse(source.strip() if is_expression else source, BODY, "eval" if is_expression else "exec")
    if values:
        Filler(values).visit(tree)
    if is_expression or not has_return(tree):
        return compile(tree, BODY, "eval" if is_expression else "exec"), "expression" if is_expression else "script"
    module = ast.parse("def __tea_body(state, variables, json, datetime, parallel_results): pass")
    module.body[0].body = tree.body
    return compile(module, BODY, "exec"), "function"


compiled = {}


def run(request):
    key, values = (request["source"], request["isExpression"]), request["values"]
    code, style = compiled.get(key) or compile_body(*key, values)
    if not values and len(compiled) < 1000:
        compiled[key] = code, style
    if "scope" not in request:
        return {}
    state, variables = request["scope"]["state"], request["scope"]["variables"]
    results = state.get("parallel_results")
    if isinstance(results, list):
        results[:] = [BranchResult(r) if isinstance(r, dict) and {"branch", "success", "state"} <= set(r) else r for r in results]
    given = dict(state=state, variables=variables, json=json, datetime=Datetime("datetime"), parallel_results=results)
    given.update({"%s%d_" % (SLOT_PREFIX, index): value.get("value", value["text"]) for index, value in enumerate(values)})
    # tojson writes these three.
    given.update(true=True, false=False, null=None)
    names = dict(given, __name__="__main__")
    result = eval(code, names)
    if style == "function":
        result = names["__tea_body"](state, variables, json, given["datetime"], results)
    elif style == "script":
        result = {k: v for k, v in names.items() if not k.startswith("_") and k not in given and is_json(v)}
    return {"state": pack(dict(state)), "result": pack(dict(result) if isinstance(result, dict) else result)}


def line_of(error):
    if isinstance(error, SyntaxError) and error.filename == BODY:
        return error.lineno
    line, frame = None, error.__traceback__
    while frame:
        if frame.tb_frame.f_code.co_filename == BODY:
            line = frame.tb_lineno
        frame = frame.tb_next
    return line


def answer(line):
    try:
        return json.dumps(run(json.loads(line, object_hook=unpack)))
    except SystemExit as error:
        if error.code is None or isinstance(error.code, int):
            return json.dumps({"exit": int(error.code or 0), "line": line_of(error)})
        return json.dumps({"error": str(error.code), "line": line_of(error)})
    except BaseException as error:
        message = error.msg if isinstance(error, SyntaxError) else str(error)
        return json.dumps({"error": type(error).__name__ + (message and ": " + message), "line": line_of(error)})


def serve():
    # A copy that children do not inherit, and that a body's own use of descriptor 3 cannot touch.
    channel, pid = os.dup(3), os.getpid()
    os.close(3)
    sys.path[0:1] = []
    sys.path.append(os.getcwd())
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with open(channel, "rb") as requests, open(channel, "wb", closefd=False) as replies:
        for line in requests:
            reply = answer(line)
            if os.getpid() != pid:
                os._exit(0)
            replies.write(reply.encode() + b"\n")
            replies.flush()


if __name__ == "__main__":
    try:
        serve()
    except (KeyboardInterrupt, ConnectionError):
        os._exit(130)
