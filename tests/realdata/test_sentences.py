import pytest

from benchmarks.pdf_labels import PDFS, scores
from benchmarks.pdfs import found_in
from benchmarks.splitting import f1, labelled_texts, spans_in, write_texts
from tests.lakes import finlake, sql

pytestmark = pytest.mark.realdata


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sentences")
    finlake("--lake", folder / "lake", "ingest", "prospectuses", PDFS)
    finlake("--lake", folder / "lake", "ingest", "texts", write_texts(labelled_texts(), folder / "legal.jsonl"))
    finlake("--lake", folder / "lake", "run", "sentences", "list_items")
    return folder / "lake"


def test_every_pdf_gives_sections_and_sentences(lake):
    found = sql(
        lake,
        "SELECT count(DISTINCT item) AS sections, count(page) AS sentences "
        "FROM documents LEFT JOIN sentences USING (doc_id) WHERE source LIKE '%.pdf' GROUP BY source",
    )
    assert len(found) == 8 and all(row["sections"] >= 3 and row["sentences"] >= 40 for row in found), found


@pytest.mark.parametrize("group", ["development", "last labelled"])
def test_model_labelled_pages(lake, group):
    measured = scores(group, *found_in(lake))
    print(group, measured)
    assert measured["sentences"] >= 0.93 and measured["items"] >= 0.85


def test_four_levels_of_list_on_one_page(lake):
    depths = sql(
        lake,
        "SELECT DISTINCT depth FROM list_items JOIN documents USING (doc_id) "
        "WHERE source LIKE '%aberdeen%' AND page = 63 ORDER BY depth",
    )
    assert [row["depth"] for row in depths] == [1, 2, 3, 4]


@pytest.mark.parametrize("group", ["all", "held out"])
def test_legal_texts_that_people_labelled(lake, group):
    assert f1(labelled_texts(), spans_in(lake), group) >= 0.85
