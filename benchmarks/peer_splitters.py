"""Runs in the peers' own environment: python peer_splitters.py PEER FILE prints each text's spans, and the seconds."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path


def splitter(peer: str, language: str) -> Callable[[str], list[str]]:
    if peer == "pySBD":
        import pysbd

        return pysbd.Segmenter(language=language, clean=False).segment
    from blingfire import text_to_sentences_and_offsets

    return lambda line: [line[start:end] for start, end in text_to_sentences_and_offsets(line)[1]]


def spans(text: str, split: Callable[[str], list[str]]) -> Iterator[tuple[int, int]]:
    for line in re.finditer(r"\S[^\r\n]*", text):
        position = line.start()
        for sentence in filter(None, map(str.strip, split(line[0]))):
            if (start := text.find(sentence, position, line.end())) >= 0:
                position = start + len(sentence)
                yield start, position


if __name__ == "__main__":
    rows = [json.loads(line) for line in Path(sys.argv[2]).read_text().splitlines()]
    splitters = {language: splitter(sys.argv[1], language) for language in ("en", "fr")}
    started = time.process_time()
    found = {row["id"]: list(spans(row["text"], splitters[row["language"]])) for row in rows}
    print(json.dumps({"spans": found, "seconds": time.process_time() - started}))
