import contextlib
import io
import re

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from finlake.errors import BadInput
from finlake.udfs.backtest.factors import read_factors

CLEAN = """Invented figures, made from the 202403 database.
A second line, with a comma.

,Mkt-RF,Mom   ,RF
202311,    1.25,   -0.50,    0.40
202312,   -2.00,  -99.99,    0.41
202401,    0.00,    3.10,    0.42

 Annual Factors: January-December
,Mkt-RF,Mom   ,RF
  2023,   12.00,    4.00,    5.00

Copyright nobody
"""


def workbook(text):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for line in text.splitlines():
        book.active.append([float(c) if c.strip(" -").replace(".", "").isdigit() else c for c in line.split(",")])
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n\r\n").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        CLEAN.replace(",", " ").encode(),
        CLEAN.replace(",Mkt", "Date,Mkt").replace("\n", ",,\n").encode(),
        CLEAN.replace("202311", "11/30/2023").replace("202312", "12/29/2023").replace("202401", "1/31/2024").encode(),
        CLEAN.replace("202311", "2023-11").replace("202312", "2023-12").replace("202401", "2024-01").encode(),
        CLEAN.replace("\n202312", "\n,Mkt-RF,Mom   ,RF\n202312").encode(),
        CLEAN.replace("RF\n202311", "RF\n,%,%,%\n202311").encode(),
        CLEAN.replace(",    0.4", ",,").replace(",,0", ",").replace(",,1", ",").replace(",,2", ",").encode(),
        re.sub(r"(?m)^(\d{4})(\d\d)", r"\1-\2-28", CLEAN).replace(",", ";").replace(".", ",").encode(),
        workbook(CLEAN),
    ],
)
def test_a_saved_file_gives_the_same_months(data):
    factors = read_factors(data)
    assert factors.names == ("Mkt-RF", "Mom") and factors.is_monthly
    assert factors.dates.astype(str).tolist() == ["2023-11", "2023-12", "2024-01"]
    np.testing.assert_allclose(factors.returns, [[0.0125, -0.005], [-0.02, np.nan], [0, 0.031]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nothing here", "no header"),
        ("202311,1.0\n202312,2.0\n", "no header"),
        (CLEAN.replace("202312", "202311"), "2023-11 twice"),
        (CLEAN.replace("202312", "202313"), "line 6"),
        (CLEAN.replace("1.25", "#DIV/0!"), "line 5"),
        (CLEAN.replace("3.10", "x"), "line 7: 'x' is not a number"),
        (CLEAN.replace("3.10", "3,10"), "line 7 has more cells"),
        (",SMB\n" + "".join(f"2023{n // 4 + 1:02}{n % 4 * 7 + 1:02},1\n" for n in range(8)), "it has weeks"),
        (",RF\n202311,0.4\n", "no factor"),
        (",SMB\n" + "".join(f"2023{n:02},0.01\n" for n in range(1, 13)), "in percent"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(text, message):
    with pytest.raises(BadInput, match=message):
        read_factors(text.encode())


@given(st.integers(0, len(CLEAN)), st.integers(0, 30), st.text(',;"\n\r 0123456789.-x\0', max_size=8))
def test_a_damaged_file_is_read_or_refused(start, length, text):
    with contextlib.suppress(BadInput):
        factors = read_factors((CLEAN[:start] + text + CLEAN[start + length :]).encode())
        assert factors.returns.shape == (len(factors.dates), len(factors.names))
