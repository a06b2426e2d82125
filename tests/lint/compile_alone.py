"""Checks that each C++ source and header compiles alone, which the build's batches do not show.

Usage: compile_alone.py COMPILE_COMMANDS FILE...

Most of a file's time goes on headers that many other files read too. So files share precompiled
headers, each of which adds to an earlier one. A file is given one only if it includes all that is
in it, so none can hide a missing #include.
"""
import collections
import functools
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Optional

from includes import includes_of

# A precompiled header is made if it saves the reading of this many bytes in all.
LEAST_SAVING = 800_000
# The project's own text is slower to compile than a library's, which is mostly unused templates.
OWN_TEXT_WEIGHT = 12
# clang 14 loses a macro if a later precompiled header uses its name for a parameter.
KEEP_MACROS = '#pragma push_macro("__N")\n#pragma pop_macro("__N")'
# Saves page faults, where the kernel gives huge pages only to those who ask.
HUGE_PAGES = {'GLIBC_TUNABLES': 'glibc.malloc.hugetlb=1'}
# The build has checked the compiler's warnings and each format string.
QUICKER = ['-w', '-DFMT_CONSTEVAL=']

Precompiled = Future[list[str]]  # the options that use it


def flags_of_every_target(compile_commands: str) -> list[str]:
    flags: dict[tuple[str, ...], None] = {}
    with open(compile_commands, encoding='utf-8') as database:
        for entry in json.load(database):
            words = shlex.split(entry['command'])
            for word, following in zip(words, words[1:]):
                if word == '-isystem':
                    flags[word, following] = None
                elif word.startswith(('-I', '-D', '-std=gnu++')):
                    flags[word, ] = None
    return [word for flag in flags for word in flag]


@functools.cache
def headers_of(path: str) -> frozenset[str]:
    """All that it is sure to include: the project's by path, and the others' as <name>."""
    headers: set[str] = set()
    for include in includes_of(path):
        if include.is_leading and include.file:
            headers |= {include.file} | headers_of(include.file)
        elif include.is_leading and include.written.startswith('<'):
            headers.add(include.written)
    return frozenset(headers)


class Checker:
    def __init__(self, flags: list[str], scratch: str, pool: ThreadPoolExecutor) -> None:
        self.flags = flags
        self.scratch = scratch
        self.pool = pool
        self.sizes: dict[str, dict[str, int]] = {}  # of the files that each header brings in
        self.implied: dict[str, set[str]] = {}
        self.errors: list[Future[str]] = []

    def clang(self, *arguments: str, text: str = '') -> subprocess.CompletedProcess[str]:
        return subprocess.run(['clang++', *QUICKER, *self.flags, *arguments], input=text,
                              text=True, capture_output=True, timeout=600, check=False,
                              env=os.environ | HUGE_PAGES)

    def measure(self, headers: set[str]) -> None:
        def files_behind(header: str) -> dict[str, int]:
            rule = self.clang('-M', '-xc++', '-', text=f'#include {header}').stdout
            return {file: os.path.getsize(file) for file in rule.split() if os.path.isfile(file)}

        foreign = sorted(header for header in headers if header.startswith('<'))
        self.sizes = dict(zip(foreign, self.pool.map(files_behind, foreign)))
        self.implied = {outer: {inner for inner in foreign if self.sizes[inner]
                                and self.sizes[inner].keys() <= self.sizes[outer].keys()}
                        for outer in foreign}
        for header in headers.difference(foreign):
            self.sizes[header] = {header: OWN_TEXT_WEIGHT * os.path.getsize(header)}

    @functools.cache
    def reach(self, path: str) -> frozenset[str]:
        """Its headers, with the libraries' headers that those bring in."""
        return headers_of(path).union(*(self.implied.get(each, ()) for each in headers_of(path)))

    def text_of(self, headers: frozenset[str]) -> dict[str, int]:
        return {file: size for header in headers for file, size in self.sizes[header].items()}

    def precompile(self, headers: frozenset[str], base: Optional[Precompiled]) -> list[str]:
        options = base.result() if base else []
        with tempfile.NamedTemporaryFile('w', suffix='.h', dir=self.scratch, delete=False) as file:
            for header in sorted(headers):
                name = header if header.startswith('<') else f'"{os.path.abspath(header)}"'
                print('#include', name, file=file)
            print(KEEP_MACROS, file=file)
        made = self.clang(*options, '-fpch-instantiate-templates', '-xc++-header', file.name,
                          '-o', file.name + '.pch')
        return options if made.returncode else ['-include-pch', file.name + '.pch']

    def compile(self, path: str, base: Optional[Precompiled]) -> str:
        alone = ['-fsyntax-only', '-xc++', path]
        if base and self.clang(*base.result(), *alone).returncode == 0:
            return ''
        # The order of a precompiled header is not the file's own, so its errors prove nothing.
        outcome = self.clang(*alone)
        return f'{outcome.stderr}{path} does not compile alone\n' if outcome.returncode else ''

    def check(self, paths: list[str], known: frozenset[str], base: Optional[Precompiled]) -> None:
        """`base` holds the headers `known`, which all of `paths` include."""
        read = self.text_of(known)

        @functools.cache
        def unread_bytes(header: str) -> int:
            headers = frozenset([header]) | (set() if header[0] == '<' else headers_of(header))
            return sum(size for file, size in self.text_of(headers - known).items()
                       if file not in read)

        while paths:
            users = collections.Counter(each for path in paths for each in self.reach(path) - known)
            saving, best = max((((count - 2) * unread_bytes(header), header)
                                for header, count in users.items()), default=(0, ''))
            if saving < LEAST_SAVING:
                break
            group = [path for path in paths if best in self.reach(path)]
            paths = [path for path in paths if best not in self.reach(path)]
            shared = frozenset.intersection(*map(self.reach, group))
            self.check(group, shared, self.pool.submit(self.precompile, shared - known, base))
        self.errors += [self.pool.submit(self.compile, path, base) for path in paths]


def main(compile_commands: str, paths: list[str]) -> str:
    with (tempfile.TemporaryDirectory(prefix='weir-') as scratch,
          ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool):
        checker = Checker(flags_of_every_target(compile_commands), scratch, pool)
        checker.measure(set().union(*map(headers_of, paths)))
        checker.check(paths, frozenset(), None)
        return ''.join(errors.result() for errors in checker.errors)


if __name__ == '__main__':
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], sys.argv[2:]) or 0)
