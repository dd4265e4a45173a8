import gzip
import random
from pathlib import PurePosixPath

import pytest

from finlake.errors import BadInput
from finlake.udfs.edgar.envelope import open_envelope
from finlake.udfs.edgar.index import read_index
from finlake.udfs.isolation import within
from tests.fuzz import damage, to_sentences
from tests.realdata.data import EDGAR

pytestmark = pytest.mark.realdata


def test_real_indexes():
    paths = sorted((EDGAR / "index").glob("master.*.idx.gz"))
    assert len(paths) == 3
    for path in paths:
        data = gzip.decompress(path.read_bytes())
        assert len(read_index(data)) == data.count(b"|edgar/data/") > 0


def test_damaged_real_filings_give_sentences_or_a_reason():
    filings = [gzip.decompress(path.read_bytes()) for path in sorted((EDGAR / "filings").iterdir())]
    small, chance, read = [data for data in filings if len(data) < 400_000], random.Random(0), 0
    for _ in range(500):
        try:
            read += bool(
                within(20, to_sentences, open_envelope(damage(chance.choice(small), chance)), PurePosixPath("a.txt"))
            )
        except BadInput as error:
            assert not any(fault in str(error) for fault in ("finlake failed", "took more", "died of")), error
    assert read > 200
