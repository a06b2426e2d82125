"""Checks that each folder includes only from itself and from those listed before it.

Usage: folder_order.py ORDER_FILE SOURCE...
"""
import os
import sys
from typing import Iterator

from includes import includes_of


def problems(order_file: str, sources: list[str]) -> Iterator[str]:
    used = {os.path.dirname(source) for source in sources}
    places: dict[str, int] = {}
    with open(order_file, encoding='utf-8') as order:
        for number, line in enumerate(order, 1):
            for folder in line.partition('#')[0].split():
                if folder in places:
                    yield f'{order_file}:{number}: {folder} is listed twice; keep one'
                elif folder not in used:
                    yield f'{order_file}:{number}: {folder} has no sources; remove it'
                places.setdefault(folder, len(places))

    for source in sources:
        folder = os.path.dirname(source)
        if folder not in places:
            yield f'{source}:1: {folder} is not in {order_file}; add it after those that it uses'
            continue
        for include in includes_of(source):
            other = os.path.dirname(include.file or source)
            if places.get(other, 0) > places[folder]:
                yield (f'{source}:{include.line}: {folder} may not include {include.written}, '
                       f'since {other} comes after it in {order_file}; '
                       'move what both need to an earlier folder')


if __name__ == '__main__':
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit('\n'.join(problems(sys.argv[1], sys.argv[2:])) or 0)
