from datetime import date

from finlake.ingest.ingest import ingest
from finlake.ingest.remove import remove
from finlake.ingest.tables import table_reader
from finlake.schemas.market import COMPANIES, FUNDAMENTALS, PRICES
from finlake.udfs.market.table import Options
from tests.lakes import query


def load(session, table, folder, prune=False, **files):
    for name, text in files.items():
        (folder / name).write_text(text.replace(" ", "\n") + "\n")
    counts = ingest(
        session, [str(folder / name) for name in files], table_reader(table, Options(date(2025, 1, 1))), prune
    )
    return {name: count for name, count in counts.items() if count and name != "files"}


def test_prices_follow_their_file_and_a_fault_loses_nothing(new_session, tmp_path):
    session, header = new_session(), "ticker,date,close"
    first = f"{header} A,2024-01-15,1 A,2024-01-15,1 A,2024-01-16,2 B,2024-01-15,3 C,2024-01-15,4 C,2024-01-15,5"
    late_doubt = "ticker;date;close D;2024-01-15;7 D;2024-01-16;1,234"
    assert load(session, PRICES, tmp_path, a=first, b=late_doubt) == {"added": 3, "rejected": 3}
    assert query(session, "SELECT reason FROM rejects ORDER BY reason")[1:] == [
        ("line 6: line 7 has other values for the same key; keep one of them",),
        ("line 7: line 6 has other values for the same key; keep one of them",),
    ]
    before = session.store.table_version(PRICES)
    assert load(session, PRICES, tmp_path, a=first) == {"unchanged": 3, "rejected": 2}
    assert session.store.table_version(PRICES) == before
    changed = load(session, PRICES, tmp_path, prune=True, a=f"{header} A,2024-01-15,1 A,2024-01-16,9")
    assert changed == {"unchanged": 1, "replaced": 1, "removed": 1}
    assert query(session, "SELECT ticker, close FROM prices ORDER BY date") == [("A", 1), ("A", 9)]
    assert remove(session, [str(tmp_path / "a"), str(tmp_path / "b")])["prices"] == 2
    assert query(session, "FROM prices") == query(session, "FROM rejects") == []


def test_lists_of_companies_complement_each_other(new_session, tmp_path, caplog):
    session = new_session()
    files = {"a": "cik,ticker,name,sector 1,A,Old,Tin 2,A,Rival,Wool", "b": "cik,ticker,name,sic 1,A,New,100"}
    assert load(session, COMPANIES, tmp_path, **files) == {"added": 2, "outranked": 1}
    assert "two companies at once: A." in caplog.text
    assert load(session, COMPANIES, tmp_path, c="cik,ticker,exchange 1,A,NYSE") == {"moved": 1}
    assert query(session, "SELECT company, sector, sic, exchange FROM companies WHERE cik = 1") == [
        ("New", "Tin", "0100", "NYSE")
    ]


def test_a_restatement_does_not_replace_the_first_report(new_session, tmp_path):
    session, header = new_session(), "cik,date,filed,sales"
    load(session, FUNDAMENTALS, tmp_path, a=f"{header} 1,2022-12-31,2023-06-01,90 1,2022-12-31,2023-02-01,100")
    assert load(session, FUNDAMENTALS, tmp_path, b=f"{header} 1,2022-12-31,2024-02-01,80") == {"outranked": 1}
    assert load(session, FUNDAMENTALS, tmp_path, c="cik,date,sales 1,2022-12-31,70") == {"outranked": 1}
    assert query(session, "SELECT variable, value FROM fundamentals") == [("sales", 100)]
