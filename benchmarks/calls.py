"""How often roles and the start of Q&A are inferred rightly, on vendors' calls rewritten as bare `Name: text`."""

import sys
from collections import Counter
from collections.abc import Iterator

from benchmarks.measure import FILINGS
from finlake.udfs import files
from finlake.udfs.calls.call import read_calls
from finlake.udfs.details import Given
from finlake.udfs.document import Document

TRANSCRIPTS = FILINGS.parents[1] / "finance" / "transcripts"


def marked_calls() -> Iterator[Document]:
    """Each call that names its speakers and marks both its parts, once."""
    sources = (each.source for each in files.find(str(TRANSCRIPTS)) if ".tar" not in each.source)
    found = (file for source in sources for file in files.unpack(source))
    calls = {each.doc_id: each for file in found for each in read_calls(file.read(), str(file.path), Given())}
    for call in calls.values():
        turns = call.turns if isinstance(call, Document) and call.turns else []
        if len({turn.part for turn in turns}) == 2 and all(turn.speaker and turn.is_part_stated for turn in turns):
            assert isinstance(call, Document)
            yield call


def main() -> bool:
    counts: Counter[str] = Counter()
    for call in marked_calls():
        stated = call.turns or []
        bare = "\n".join(f"{turn.speaker}: {' '.join(call.text[turn.start : turn.end].split())}" for turn in stated)
        [again] = read_calls(bare.encode(), "call.txt", Given())
        inferred = again.turns if isinstance(again, Document) and again.turns else []
        counts["calls"] += 1
        if len(inferred) != len(stated):
            counts["calls cut into other turns"] += 1
            continue
        for truth, turn in zip(stated, inferred, strict=True):
            counts["right parts" if turn.part == truth.part else "wrong parts"] += 1
            if truth.is_role_stated and truth.role != "operator":
                counts["right roles" if turn.role == truth.role else "wrong roles" if turn.role else "NULL roles"] += 1
    print(dict(counts))
    return counts["calls"] > 0


if __name__ == "__main__":
    sys.exit(not main())
