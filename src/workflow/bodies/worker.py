"""Runs a workflow's Python bodies for tea. Requests and replies are lines of JSON on descriptor 3; see messages.ts."""
import ast
import datetime
import functools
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


class Requests:
    """The Edge Agent imports this module for a body that names it."""

    def __getattr__(self, name):
        import requests

        return getattr(requests, name)


class Unsupported(BaseException):
    """Not an Exception, so that a body's own handler does not take it for an action that failed."""


class Lacking:
    """A name that The Edge Agent gives to bodies, and tea does not. Any use fails the node, even if the body catches that."""

    def __init__(self, what, refusals):
        self._what, self._refusals = what, refusals

    def _refuse(self, *arguments, **named):
        self._refusals.append(Unsupported("%s is not supported" % self._what))
        raise self._refusals[-1]

    __getattr__ = __getitem__ = __call__ = __contains__ = __iter__ = __bool__ = _refuse


class Shared:
    """A value that the states of many branches hold. It arrives once, as JSON text."""

    key, all = None, []

    def __init__(self, index, text):
        self.index, self.text = index, text

    def copy(self):
        return self.value if isinstance(self.value, str) else json.loads(self.text, object_hook=unpack)

    @functools.cached_property
    def value(self):
        return json.loads(self.text, object_hook=unpack)


def owning(method, every_key):
    def call(self, *arguments):
        for key in list(self.borrowed) if every_key else arguments[:1]:
            shared = self.borrowed.pop(key, None)
            if shared and dict.get(self, key, self) is shared.value:
                dict.__setitem__(self, key, shared.copy())
        return method(self, *arguments)

    return call


class BranchState(dict):
    """Takes its own copy of a shared value only when a body reaches for it, so memory grows in step with the branches."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.borrowed = {key: item for key, item in dict.items(self) if isinstance(item, Shared)}
        self.update({key: shared.value for key, shared in self.borrowed.items()})

    __getitem__, get, pop, setdefault = (owning(m, False) for m in (dict.__getitem__, dict.get, dict.pop, dict.setdefault))
    items, values, popitem, copy = (owning(m, True) for m in (dict.items, dict.values, dict.popitem, dict.copy))

    # With an __iter__ of its own, dict(x) and {**x} go through __getitem__.
    def __iter__(self):
        return super().__iter__()

    def __reduce__(self):
        return dict, (dict(self),)

    def to_send(self):
        """With a reference in place of each value that no body has had in hand."""
        sent = dict(dict.items(self))
        for key, shared in self.borrowed.items():
            if sent.get(key, self) is shared.value and shared in Shared.all[shared.index : shared.index + 1]:
                sent[key] = {Shared.key: shared.index}
        return sent


class BranchResult(dict):
    """An entry of a fan-out. r.state is r["state"], and r[key], r.get(key) and `in` fall through to the branch's state."""

    KEYS = {"branch", "success", "state", "error", "timing_ms"}
    # The Edge Agent's entries have these too, and a fan-out never sets them.
    UNSET = dict(error_type=None, traceback=None, timeout=False, retry_count=0, circuit_state=None, attempt_errors=())

    def __getattr__(self, name):
        if dict.__contains__(self, name):
            return self[name]
        if name in self.UNSET:
            return self.UNSET[name]
        raise AttributeError(name)

    def __missing__(self, key):
        return self.UNSET[key] if key in self.UNSET and key not in self else dict.get(self, "state", {})[key]

    def __contains__(self, key):
        return dict.__contains__(self, key) or key in dict.get(self, "state", ())

    def __iter__(self):
        return iter(self.keys())

    def keys(self):
        return list(dict.fromkeys([*dict.keys(self), *dict.get(self, "state", ())]))

    def get(self, key, default=None):
        return self[key] if key in self else default

    def to_dict(self):
        return dict(self.items())


def is_json(value):
    if isinstance(value, dict):
        return all(isinstance(key, str) and is_json(item) for key, item in dict.items(value))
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
    if kind is BranchResult:
        return pack(value.to_dict())
    if kind is BranchState:
        return pack(value.to_send() if all(type(key) is str for key in value) else dict(value))
    if kind is dict and all(type(key) is str for key in value):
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
    if Shared.key in mapping:
        return Shared.all[mapping[Shared.key]]
    if "timing_ms" in mapping and BranchResult.KEYS <= mapping.keys() and isinstance(mapping["state"], dict):
        return BranchResult(mapping, state=BranchState(mapping["state"]))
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


def difference_from(mapping):
    """A way to tell a later mapping as pairs, with the place of the old pair for each that is the same."""

    def mark(value):
        return (value,) if type(value) is str else json.dumps(pack(value))

    before = {key: (at, mark(value)) for at, (key, value) in enumerate(mapping.items())}

    def pair(key, value):
        return before[key][0] if key in before and before[key][1] == mark(value) else [pack(key), pack(value)]

    return lambda later: [pair(key, value) for key, value in later.items()]


compiled = {}


def run(request):
    key, values = (request["source"], request["isExpression"]), request["values"]
    code, style = compiled.get(key) or compile_body(*key, values)
    if not values and len(compiled) < 1000:
        compiled[key] = code, style
    if "state" not in request:
        return {}
    state, variables = dict(request["state"]), dict(request["variables"])
    against_state, against_variables = difference_from(state), difference_from(variables)
    results = state.get("parallel_results")
    given = dict(state=state, variables=variables, json=json, datetime=Datetime("datetime"), parallel_results=results)
    given.update({"%s%d_" % (SLOT_PREFIX, index): value.get("value", value["text"]) for index, value in enumerate(values)})
    # tojson writes these three.
    given.update(true=True, false=False, null=None)
    refusals = []
    lacking = {"actions": 'Using "actions" in a body', "OpenAI": 'Using "OpenAI" without an import'}
    names = {name: Lacking(what, refusals) for name, what in lacking.items()}
    # These are not among the given, because a body may well have a result of such a name.
    names.update(given, requests=Requests(), __name__="__main__")
    try:
        result = eval(code, names)
        if style == "function":
            result = names["__tea_body"](state, variables, json, given["datetime"], results)
        elif style == "script":
            result = {k: v for k, v in names.items() if not k.startswith("_") and k not in given and is_json(v)}
        is_update = isinstance(result, dict) and style != "expression"
        reply = {"update": against_state(result)} if is_update else {"result": pack(result)}
        reply["state"] = against_state(state)
    except BaseException as error:
        reply = failure(error)
    if refusals:
        reply = {"error": str(refusals[0]), "line": line_of(refusals[0]), "isUnsupported": True}
    return dict(reply, variables=against_variables(variables))


def line_of(error):
    if isinstance(error, SyntaxError) and error.filename == BODY:
        return error.lineno
    line, frame = None, error.__traceback__
    while frame:
        if frame.tb_frame.f_code.co_filename == BODY:
            line = frame.tb_lineno
        frame = frame.tb_next
    return line


def failure(error):
    if not isinstance(error, SystemExit):
        reason = error.msg if isinstance(error, SyntaxError) else str(error)
        return {"error": type(error).__name__ + (reason and ": " + reason), "reason": reason, "line": line_of(error)}
    if error.code is None or isinstance(error.code, int):
        return {"exit": int(error.code or 0), "line": line_of(error)}
    return {"error": str(error.code), "line": line_of(error)}


def answer(first_line, second_line):
    try:
        Shared.key, *texts = json.loads(first_line)
        Shared.all = [Shared(index, text) for index, text in enumerate(texts)]
        return json.dumps(run(json.loads(second_line, object_hook=unpack)))
    except BaseException as error:
        return json.dumps(failure(error))


def serve():
    # A copy that children do not inherit, and that a body's own use of descriptor 3 cannot touch.
    channel, pid = os.dup(3), os.getpid()
    os.close(3)
    sys.path[0:1] = []
    sys.path.append(os.getcwd())
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    with open(channel, "rb") as requests, open(channel, "wb", closefd=False) as replies:
        for lines in zip(requests, requests):
            reply = answer(*lines)
            if os.getpid() != pid:
                os._exit(0)
            replies.write(reply.encode() + b"\n")
            replies.flush()


if __name__ == "__main__":
    try:
        serve()
    except (KeyboardInterrupt, ConnectionError):
        os._exit(130)
