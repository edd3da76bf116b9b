"""Shorten long ids, such as URLs, to the part that tells them apart."""

import re
from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix

GAP = "\N{HORIZONTAL ELLIPSIS}"


def abbreviated(names: Iterable[object], most: int) -> list[str]:
    """Each name on one line of about `most` characters. Shortened ones never look alike."""
    texts = [" ".join(str(name).splitlines()) for name in names]
    long = list(dict.fromkeys(text for text in texts if len(text) > most))
    head, tail = _shared(long, most), _shared([text[::-1] for text in long], most)
    short = {text: _cut(text, head, tail, most) for text in long}
    alike = Counter(short.values())
    for number, (text, cut) in enumerate(short.items(), 1):
        if alike[cut] > 1:
            short[text] = f"{cut} ({number})"
    return [short.get(text, text) for text in texts]


def _shared(texts: list[str], most: int) -> int:
    """The length of the start that all share, less the word in which they begin to differ."""
    start = commonprefix(texts) if len(texts) > 1 else ""  # noqa: RUF071
    return len(re.sub(rf"[\w-]{{,{most // 2}}}$", "", start, count=1))


def _cut(text: str, head: int, tail: int, most: int) -> str:
    rest = GAP * bool(head) + text[head:]
    if len(rest) <= most:
        return rest
    own = rest[:-tail] + GAP if tail else rest
    return own if len(own) <= most else own[: most // 2 - 1] + GAP + own[-(most // 2) :]
