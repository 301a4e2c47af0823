"""Reads the functions, structs and enumerations that the public headers declare.

It takes only the plain C++ that those headers are written in. docs/contributing.md lists the directives
that their comments may hold.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

_INCLUDE = Path(__file__).resolve().parents[2] / "include" / "kernlink"
# Every function that these declare is an operation. The forms come last, since they replace others.
_HEADERS = """arrange copies create fft image image_enhance image_objects indexing linalg math matrices nan
    polynomials products random reduce signals sorting statistics ufunc views volume detail/numpy_forms"""
_TOKEN = re.compile(r'///[^\n]*|//[^\n]*|^#[^\n]*|"[^"\n]*"|[{}();]|[^/"{}();#]+|.', re.MULTILINE)
_DIRECTIVE = re.compile(r"@(\w+)([^@]*)")


@dataclass
class Comment:
    prose: str = ""
    directives: dict[str, str] = field(default_factory=dict)

    def words(self, directive: str) -> list[str]:
        return self.directives.get(directive, "").split()


@dataclass
class Variable:
    """A parameter or a field."""

    type: str
    name: str
    default: str | None = None
    prose: str = ""


@dataclass
class Function:
    scope: tuple[str, ...]
    name: str
    result: str
    parameters: list[Variable]
    comment: Comment
    # The class that it is a method of.
    owner: str | None = None
    header: str = ""


@dataclass
class Struct:
    fields: list[Variable]
    comment: Comment


@dataclass
class Declarations:
    functions: list[Function] = field(default_factory=list)
    # These three are by qualified name.
    structs: dict[str, Struct] = field(default_factory=dict)
    enumerations: dict[str, list[str]] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)

    def qualified(self, name: str, scope: tuple[str, ...]) -> str:
        """The whole name of a type, as C++ would find it from `scope`."""
        for depth in range(len(scope), -1, -1):
            whole = "::".join([*scope[:depth], name])
            if whole in self.structs or whole in self.enumerations or whole in self.aliases:
                return whole
        return name


def split_commas(text: str) -> list[str]:
    """The parts between the commas that no bracket encloses."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "<{(") - (character in ">})")
        if character == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts if part.strip()]


def _comment_of(lines: list[str]) -> Comment:
    prose = " ".join(line for line in lines if not line.startswith("@"))
    directives = " ".join(line for line in lines if line.startswith("@"))
    return Comment(prose, {name: rest.strip() for name, rest in _DIRECTIVE.findall(directives)})


def _statements(text: str) -> Iterator[tuple[Comment, str, str]]:
    """Each statement of a scope, with its comment: the text before its braces, and that within them."""
    lines: list[str] = []
    head, body, depth, parentheses = "", "", 0, 0
    for token in _TOKEN.findall(text):
        if depth > 0:
            depth += (token == "{") - (token == "}")
            body += token if depth > 0 else ""
        elif token.startswith("///"):
            lines.append(token[3:].strip())
        elif token == "{" and parentheses == 0 and not head.rstrip().endswith("="):
            depth = 1
        elif token != ";" and not token.startswith(("//", "#")):
            parentheses += (token == "(") - (token == ")")
            head += token
        if (token == ";" and depth == 0) or (token == "}" and depth == 0 and body):
            yield _comment_of(lines), " ".join(head.split()), body
            lines, head, body = [], "", ""


def _variable_of(text: str, prose: str = "") -> Variable:
    declaration, _, default = text.partition(" = ")
    kind, _, name = declaration.rpartition(" ")
    return Variable(kind.removeprefix("const ").removesuffix("&"), name, default or None, prose)


def _function_of(head: str, comment: Comment, scope: tuple[str, ...], owner: str | None) -> Function | None:
    found = re.fullmatch(r"([\w:<>, ]+) (\w+)\((.*)\)( const)?", head)
    if not found or head.startswith(("template", "explicit", "inline")):
        return None
    parameters = [_variable_of(part) for part in split_commas(found[3])]
    return Function(scope, found[2], found[1], parameters, comment, owner)


def _read_scope(text: str, scope: tuple[str, ...], into: Declarations, owner: str | None = None) -> None:
    for comment, head, body in _statements(text):
        words = head.removeprefix("public: ").split()
        if not words:
            continue
        if words[0] == "namespace":
            _read_scope(body, (*scope, *words[1].split("::")), into)
        elif words[0] == "struct":
            fields = [_variable_of(each, own.prose) for own, each, _ in _statements(body) if "(" not in each]
            into.structs["::".join([*scope, words[1]])] = Struct(fields, comment)
        elif words[:2] == ["enum", "class"] and owner is None:
            into.enumerations["::".join([*scope, words[2]])] = split_commas(body)
        elif words[0] == "using":
            into.aliases["::".join([*scope, words[1]])] = " ".join(words[3:])
        elif words == ["class", "Generator"]:
            _read_scope(body, scope, into, words[1])
        elif not body and (function := _function_of(head, comment, scope, owner)):
            into.functions.append(function)


def read_declarations() -> Declarations:
    declarations = Declarations()
    _read_scope((_INCLUDE / "dtype.hpp").read_text(encoding="utf-8"), (), declarations)
    # That header is wanted only for its types.
    declarations.functions.clear()
    for header in _HEADERS.split():
        _read_scope((_INCLUDE / f"{header}.hpp").read_text(encoding="utf-8"), (), declarations)
        for function in declarations.functions:
            function.header = function.header or header
    return declarations
