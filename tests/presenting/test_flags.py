"""Command-line flags must reach neither the window nor the report."""

import ast
import inspect
import re
from importlib import import_module
from pathlib import Path

from rulegrove.services.cli.parser import run_command

ROOT = Path(__file__).parents[2]
FLAG = re.compile(r"(?<![\w-])--[a-z]")
FOR_A_TERMINAL = {"cli", "self_test"}
NEVER_SHOWN = {"NO_DISPLAY", "PROCESS_COMMAND"}


def is_for_a_command(node):
    """Whether it is kept under a name that says flag, or is no text for users at all."""
    match node:
        case ast.Expr(value=ast.Constant()):
            return True
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.keyword(arg=str(name)):
            return "flag" in name.lower() or name in NEVER_SHOWN
    return False


def stray_flags(node, module):
    if not FLAG.search(ast.unparse(node)) or is_for_a_command(node):
        return []
    if isinstance(node, ast.Constant):
        return [f"{module}, line {node.lineno}: {node.value}"]
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        called = getattr(import_module(module), node.func.id, None)
        names = inspect.signature(called).parameters if called else ()
        meant = [given for name, given in zip(names, node.args, strict=False) if name == "flags"]
        children = [child for child in children if child not in meant]
    return [found for child in children for found in stray_flags(child, module)]


def test_outside_the_commands_a_flag_is_only_ever_an_errors_flags():
    found = []
    for path in (p for top in ("gui", "models", "services") for p in (ROOT / top).rglob("*.py")):
        parts, source = path.relative_to(ROOT).with_suffix("").parts, path.read_text("utf-8")
        if FLAG.search(source) and not FOR_A_TERMINAL & set(parts):
            found += stray_flags(ast.parse(source), ".".join(("rulegrove", *parts)))
    assert found == []


def test_the_check_sees_a_flag_in_a_message():
    source = 'raise InputError(f"Give --kind {x}.", "Give --sheet.")'
    (found,) = stray_flags(ast.parse(source), "rulegrove.models.errors")
    assert "--kind" in found


def test_a_command_still_names_the_flag(tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text("day,x\n03/04/2017,1\n05/06/2017,2\n", "utf-8")
    assert run_command(["inspect", str(path)]) == 0
    assert "or with --date-order." in capsys.readouterr().out
    assert run_command(["inspect", str(path), "--header-row", "99"]) == 2
    assert "or with --header-row." in capsys.readouterr().err
