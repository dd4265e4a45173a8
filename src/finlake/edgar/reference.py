"""Downloading the SEC's list of tickers, and its company facts, which are the XBRL figures of each company."""

import gzip
import io
import json
from collections.abc import Collection
from datetime import date
from typing import IO

from finlake.edgar.client import Client, Unavailable
from finlake.edgar.landing import Landing
from finlake.errors import BadInput, UsageError

FIRST_FACTS = date(2009, 4, 1)
"""Company facts come from XBRL, which no earlier filing has."""


def fetch_tickers(client: Client) -> bytes:
    reply = client.fetch(f"{client.settings.url}/files/company_tickers.json", _check_json)
    if reply is None:
        raise Unavailable("EDGAR gave no list of tickers")
    with reply:
        return reply.read()


def ciks_of(tickers: Collection[str], packed_list: bytes) -> set[int]:
    entries = json.loads(gzip.decompress(packed_list)).values()
    known = {entry["ticker"].upper(): int(entry["cik_str"]) for entry in entries}
    spelled = {ticker: ticker.upper().replace(".", "-").replace("/", "-") for ticker in tickers}  # BRK.B is BRK-B
    if unknown := [ticker for ticker, name in spelled.items() if name not in known]:
        raise UsageError(
            f"the SEC's list lacks {', '.join(unknown)}. It has only today's tickers: name a former one by --cik"
        )
    return {known[name] for name in spelled.values()}


def facts_are_due(landing: Landing, cik: int, last_filed_on: date) -> bool:
    """Facts are up to date only if they were downloaded more than a day after the company's latest filing."""
    days = [landing.written_on(_facts_name(cik) + suffix) for suffix in (".json.gz", ".none")]
    return last_filed_on >= FIRST_FACTS and not any(day and (day - last_filed_on).days > 1 for day in days)


def fetch_facts(client: Client, landing: Landing, cik: int) -> None:
    """A company without facts gets an empty marker, so that it is not asked for again until it files."""
    reply = client.fetch(f"{client.settings.data_url}/api/xbrl/companyfacts/CIK{cik:010}.json", _check_json)
    with reply or io.BytesIO() as content:
        landing.put(_facts_name(cik) + (".json.gz" if reply else ".none"), content)


def _facts_name(cik: int) -> str:
    return f"reference/companyfacts/CIK{cik:010}"


def _check_json(packed: IO[bytes], tail: bytes) -> None:
    try:
        json.loads(gzip.decompress(packed.read()))
    except ValueError as error:
        raise BadInput("the reply is not complete JSON") from error
