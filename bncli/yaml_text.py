"""YAML in which every scalar stays text, so that `no`, `010` and `12:30` remain labels."""

from pathlib import Path
from typing import Any

import yaml

from bncli.errors import InputError, TooLarge
from bncli.files import PathLike, protect
from bncli.limits import MAX_YAML_BYTES, MAX_YAML_DEPTH, MAX_YAML_VALUES


def read_yaml(path: PathLike) -> Any:
    """Nested dicts, lists and strings. An empty value, or an empty file, is ""."""
    protect(path)
    with Path(path).open("rb") as file:
        content = file.read(MAX_YAML_BYTES + 1)
    if len(content) > MAX_YAML_BYTES:
        raise TooLarge(f"{path}: a YAML file may hold at most {MAX_YAML_BYTES:,} bytes")
    try:
        root = yaml.compose(content, _Loader)
        return "" if root is None else _Builder().build(root, 0)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        place = f", line {mark.line + 1}" if mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        if (unseen := content.find(":\xa0".encode())) >= 0:
            line = content.count(b"\n", 0, unseen) + 1
            cause += f" (line {line} has a no-break space after a colon, where a space belongs)"
        raise InputError(f"{path}{place}: {cause}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(
            f"{path}, position {error.position}: this is not plain text; save the file as UTF-8"
        ) from None
    except (ValueError, OverflowError):  # PyYAML passes an escape such as \UFFFFFFFF to chr()
        raise InputError(f"{path}: a quoted text has an escape that is no character") from None


def _refuse(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


class _Loader(yaml.BaseLoader):
    """Stops at deep nesting, on which PyYAML would first crawl and then overflow the stack."""

    def fetch_more_tokens(self) -> None:
        if self.flow_level + len(self.indents) > MAX_YAML_DEPTH:
            raise _refuse(f"values nest more than {MAX_YAML_DEPTH} deep", self.get_mark())
        super().fetch_more_tokens()


class _Builder:
    """Counts values as it copies them, because aliases can make a small file stand for billions."""

    def __init__(self) -> None:
        self.values = 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        self.values += 1
        if self.values > MAX_YAML_VALUES or depth > MAX_YAML_DEPTH:
            raise _refuse(
                f"the file expands past {MAX_YAML_VALUES:,} values or {MAX_YAML_DEPTH} levels",
                node.start_mark,
            )
        if isinstance(node, yaml.ScalarNode):
            return node.value
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        mapping = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _refuse("a key must be text, not a list or a mapping", key.start_mark)
            if key.value in mapping:
                raise _refuse(f"the key {key.value!r} is given twice", key.start_mark)
            mapping[key.value] = self.build(value, depth + 1)
        return mapping
