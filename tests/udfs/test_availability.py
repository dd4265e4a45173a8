from datetime import UTC, date, datetime

import pytest

from finlake.udfs.availability import of_filing, of_year


@pytest.mark.parametrize(
    ("filed_on", "accepted_at", "utc", "basis"),
    [
        (date(2023, 7, 3), datetime(2023, 7, 3, 16), (2023, 7, 3, 20, 3), "acceptance"),
        (date(2023, 1, 9), datetime(2023, 1, 6, 18), (2023, 1, 9, 11), "next_morning"),
        (
            date(2023, 1, 5),
            datetime(2023, 1, 9, 10),
            (2023, 1, 9, 15, 3),
            "acceptance",
        ),  # a back-dated filing
        (date(1999, 7, 2), None, (1999, 7, 6, 13, 30), "next_open"),  # a weekend, then a holiday
        (date(2001, 9, 10), datetime(2001, 9, 10), (2001, 9, 17, 13, 30), "next_open"),
    ],
)
def test_filings(filed_on, accepted_at, utc, basis):
    assert of_filing(filed_on, accepted_at) == (datetime(*utc, tzinfo=UTC), basis)


def test_a_year_alone_counts_from_its_end():
    assert of_year(2022) == (datetime(2023, 1, 3, 14, 30, tzinfo=UTC), "year_end")
