"""Toy jobs with each kind of reach, and what a fresh build of them must hold."""

from collections import Counter, defaultdict

from pyspark.sql import functions as F

from finlake.jobs.common.days import day_number, month_of
from finlake.jobs.job import Input, job, optional
from finlake.schemas.columns import DOC_ID, MONTH
from finlake.schemas.days import day_of
from finlake.schemas.market import PRICES
from finlake.schemas.sources import REJECTS
from finlake.schemas.table import Table
from tests.runner import toys
from tests.runner.toys import COUNT, WORDS, rows_of

BACK, AHEAD = 100, 5
EARLIER = Table("earlier", "The words of the company's recent or undated documents.", ("doc_id",), (DOC_ID, COUNT))
QUOTED = Table("quoted", "The days with a price around a document.", ("doc_id",), (DOC_ID, COUNT))
MONTHLY = Table("monthly", "The words of a month.", ("month",), (MONTH, COUNT), time="month")
TABLES = (WORDS, EARLIER, QUOTED, MONTHLY)


@job(EARLIER, inputs=["documents", Input("words", back=BACK)], unit="company")
def earlier(documents, words, context):
    own = documents.select("doc_id", "ticker", day_number().alias("day"))
    others = own.join(words, "doc_id").selectExpr("ticker", "day AS other_day")
    is_near = F.coalesce((F.col("day") - F.col("other_day")).between(0, BACK), F.lit(True))
    return own.join(others, "ticker").where(is_near).groupBy("doc_id").count()


@job(QUOTED, inputs=["documents", Input("prices", "optional", back=1, ahead=AHEAD)], unit="document")
def quoted(documents, prices, context):
    is_near = (F.unix_date("date") - day_number()).between(-1, AHEAD)
    return documents.crossJoin(prices.select("date")).where(is_near).groupBy("doc_id").count()


@job(MONTHLY, inputs=["documents", optional("words")], unit="month")
def monthly(documents, words, context):
    return words.join(documents, "doc_id").groupBy(month_of().alias("month")).count()


def jobs(shortest):
    return toys.only(toys.words(shortest), earlier, quoted, monthly)


def set_sources(session, documents, priced_days):
    """`documents` gives each one's text and time."""
    texts, times = ({name: pair[place] for name, pair in documents.items()} for place in (0, 1))
    toys.change_documents(session, texts, times)
    toys.change_rows(session, PRICES, [{"security_id": "s", "date": day, "source": "s"} for day in priced_days])


def expected(documents, priced_days, shortest):
    plain = toys.expected({name: text for name, (text, _) in documents.items()}, shortest)
    times, companies = ({name: get(pair) for name, pair in documents.items()} for get in (_time, _company))

    def is_near(own, other):
        return not (times[own] and times[other]) or 0 <= day_of(times[own]) - day_of(times[other]) <= BACK

    owners = [name for name, _ in plain["words"]]
    found = {
        "words": plain["words"],
        "earlier": Counter(
            a for a in documents for b in owners if companies[a] == companies[b] and is_near(a, b)
        ).items(),
        "quoted": Counter(
            name
            for name, time in times.items()
            for day in priced_days
            if time and -1 <= day_of(day) - day_of(time) <= AHEAD
        ).items(),
        "monthly": Counter(times[name] and times[name].date().replace(day=1) for name in owners).items(),
        "days": {(name, times[name] and times[name].date()) for name in owners},
        "rejects": plain["rejects"],
    }
    return {name: sorted(rows, key=repr) for name, rows in found.items()}


def contents(session):
    read = session.store.read_small
    return {table.name: rows_of(session, table) for table in TABLES} | {
        "days": sorted({(row["doc_id"], row["available_on"]) for row in read(WORDS)}, key=repr),
        "rejects": sorted(((row["doc_id"],) for row in read(REJECTS)), key=repr),
    }


def assert_each_document_has_one_day(session):
    for table in (WORDS, EARLIER, QUOTED):
        days = defaultdict(set)
        for row in session.store.read_small(table):
            days[row["doc_id"]].add(row["available_on"])
        assert all(len(each) == 1 for each in days.values()), table.name


def _time(pair):
    return pair[1]


def _company(pair):
    return pair[0].split()[0]
