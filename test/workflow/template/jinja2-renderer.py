"""Renders templates with the real Jinja2, set up as The Edge Agent sets it up. JSON in, JSON out."""
import json
import sys
import warnings

import jinja2

warnings.simplefilter("ignore")


class Dotted(dict):
    """Keys come before methods, and a missing key is none."""

    def __getattribute__(self, name):
        if dict.__contains__(self, name):
            return Dotted(self[name]) if type(self[name]) is dict else self[name]
        return super().__getattribute__(name) if hasattr(dict, name) or name.startswith("_") else None


def from_json(text):
    try:
        return json.loads(text)
    except (ValueError, TypeError):
        return text


environment = jinja2.Environment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
environment.filters.update(json=json.dumps, fromjson=from_json)


def render(template, state):
    try:
        return {"text": environment.from_string(template).render(state=Dotted(json.loads(state)))}
    except Exception as error:
        return {"error": "%s: %s" % (type(error).__name__, error)}


request = json.load(sys.stdin)
methods = {kind.__name__: [name for name in dir(kind) if name[0] != "_"] for kind in (str, list, dict, tuple)}
json.dump(
    {
        "results": [render(template, request["state"]) for template in request["templates"]],
        "filters": list(environment.filters),
        "tests": list(environment.tests),
        "functions": list(environment.globals),
        "methods": methods,
    },
    sys.stdout,
)
