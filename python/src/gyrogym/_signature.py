"""Describes, as JSON, the agent's file on standard input. It runs none of its code, and needs no package."""

import ast
import contextlib
import json
import math
import sys
from typing import Any

PLAIN = (ast.Constant, ast.Name, ast.Load, ast.Tuple, ast.List, ast.Dict, ast.UnaryOp, ast.unaryop, ast.BinOp)


def evaluate(node: ast.expr, constants: dict[str, Any]) -> Any:
    """Return the value of literals, constants and arithmetic. Anything else raises an exception."""
    if not all(isinstance(part, (*PLAIN, ast.operator)) for part in ast.walk(node)):
        raise ValueError
    return eval(compile(ast.Expression(node), "default", "eval"), {"__builtins__": {}}, constants)


def constants_of(statements: list[ast.stmt]) -> dict[str, Any]:
    constants: dict[str, Any] = {}
    for statement in statements:
        if isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            constants.pop(ast.unparse(target), None)
            with contextlib.suppress(Exception):
                constants[ast.unparse(target)] = evaluate(statement.value, constants)
    return constants


def type_of(values: list[Any], annotation: str) -> str:
    """Name the type that holds them all. A literal is text, which Python reads when the agent starts."""
    types = {type(value) for value in values}
    if types == {int} and "float" not in annotation:
        return "int"
    if types and types <= {int, float}:
        return "float" if all(map(math.isfinite, values)) else "literal"
    return types.pop().__name__ if types in ({bool}, {str}) else "literal"


def setting(argument: ast.arg, default: Any) -> dict[str, Any]:
    listed = isinstance(default, (list, tuple))
    annotation = ast.unparse(argument.annotation) if argument.annotation else ""
    kind = type_of(list(default) if listed else [default], annotation)
    if kind == "literal":
        return {"name": argument.arg, "type": kind, "default": repr(default)}
    return {"name": argument.arg, "type": kind, "default": default, "list": type(default).__name__ if listed else ""}


def describe(source: bytes) -> dict[str, Any]:
    module = ast.parse(source)
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == "train"]
    if not functions:
        return {"error": "it has no function train(make_env, steps, seed)"}
    signature = functions[-1].args
    positional = signature.posonlyargs + signature.args
    if len(positional) < 3 or len(signature.posonlyargs) > 3:
        return {"error": "train must take make_env, steps and seed, and after them only keywords"}
    defaults = [None] * (len(positional) - len(signature.defaults)) + signature.defaults + signature.kw_defaults
    constants = constants_of(module.body[: module.body.index(functions[-1])])
    settings, fixed = [], []
    for index, argument in enumerate([*positional, *signature.kwonlyargs][3:], 3):
        default = defaults[index]
        if default is None:
            return {"error": f"line {argument.lineno}: train's keyword {argument.arg} needs a default"}
        try:
            settings.append(setting(argument, evaluate(default, constants)))
        except Exception:
            fixed.append(argument.arg)
    summary = ast.get_docstring(module) or ast.get_docstring(functions[-1]) or ""
    return {"summary": summary.partition("\n")[0], "settings": settings, "fixed": fixed}


if __name__ == "__main__":
    try:
        description = describe(sys.stdin.buffer.read())
    except SyntaxError as error:
        description = {"error": f"line {error.lineno or 1}: {error.msg}"}
    print(json.dumps(description))
