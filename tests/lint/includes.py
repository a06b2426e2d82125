"""Reads the #include lines of the project's sources. Paths are relative to the checkout."""
import os
import re
from typing import Iterator, NamedTuple, Optional

INCLUDE = re.compile(r'\s*#\s*include\s*([<"]([^>"]+)[>"])')
NOTHING = re.compile(r'\s*(//.*|#pragma once)?\s*$')


class Include(NamedTuple):
    line: int
    written: str  # with its quotes or angle brackets
    file: Optional[str]  # None for a header that is not the project's
    is_leading: bool  # no code or macro comes before it, so it means the same in any file


def find_header(name: str, includer: str) -> Optional[str]:
    places = [os.path.join(os.path.dirname(includer), name), os.path.join('tests', name)]
    if name.startswith('weir/'):
        places = [name.removeprefix('weir/')]
    return next((os.path.normpath(place) for place in places if os.path.isfile(place)), None)


def includes_of(path: str) -> Iterator[Include]:
    is_leading = True
    with open(path, encoding='utf-8') as source:
        for number, line in enumerate(source, 1):
            if found := INCLUDE.match(line):
                yield Include(number, found[1], find_header(found[2], path), is_leading)
            elif not NOTHING.match(line):
                is_leading = False
