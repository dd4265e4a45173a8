"""A stand-in for EDGAR on loopback: its index formats, its paths and its ways of failing."""

import json
import re
import threading
import time
from collections import defaultdict
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INDEX_HEADER = (
    "Description: Master Index\nLast Data Received: today\n \nCIK|Company Name|Form Type|Date Filed|Filename\n"
    + "-" * 80
    + "\n"
)
ACCESS_DENIED = b"<?xml version='1.0'?><Error><Code>AccessDenied</Code></Error>"
TOO_FAST = b"<html><title>Request Rate Threshold Exceeded</title></html>"


def submission(accession, form="10-K", filed_on=date(2020, 1, 2)):
    return (
        f"<SEC-DOCUMENT>{accession}.txt\n<SEC-HEADER>\nACCESSION NUMBER: {accession}\n"
        f"CONFORMED SUBMISSION TYPE: {form}\n"
        f"FILED AS OF DATE: {filed_on:%Y%m%d}\n</SEC-HEADER>\n"
        f"<DOCUMENT>\n<TYPE>{form}\n<TEXT>\nWe make glass.\n</TEXT>\n"
        "</DOCUMENT>\n</SEC-DOCUMENT>\n"
    ).encode()


class Edgar(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.rows, self.files, self.requests = [], {}, []
        self.rebuilt_on = date.max
        """Later filings are in the daily indexes only."""
        self.faults = defaultdict(list)
        """For a part of a path, how its next requests fail."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, address):
        """A killed client breaks its connections."""

    def add(self, filed_on, form="10-K", ciks=(7,)):
        accession = f"9999999901-{filed_on:%y}-{len(self.files):06}"
        self.rows += [(cik, form, filed_on, accession) for cik in ciks]
        self.files[f"/Archives/edgar/data/{ciks[-1]}/{accession}.txt"] = submission(accession, form, filed_on)
        return accession

    def paths(self, part):
        return [path for _, path, _ in self.requests if part in path]

    def content(self, path):
        if quarterly := re.fullmatch(r"/Archives/edgar/full-index/(\d+)/QTR(\d)/master.idx", path):
            rows = [
                row
                for row in self.rows
                if (row[2].year, (row[2].month + 2) // 3) == tuple(map(int, quarterly.groups()))
            ]
            return self._index([row for row in rows if row[2] <= self.rebuilt_on], "%Y-%m-%d")
        if daily := re.fullmatch(r"/Archives/edgar/daily-index/\d+/QTR\d/master.(\d{8}).idx", path):
            rows = [row for row in self.rows if f"{row[2]:%Y%m%d}" == daily[1]]
            return self._index(rows, "%Y%m%d") if rows else None
        if path == "/files/company_tickers.json":
            return json.dumps({"0": {"cik_str": 7, "ticker": "ZZM-B", "title": "Marrow Glass"}}).encode()
        if path == "/api/xbrl/companyfacts/CIK0000000007.json":
            return b'{"cik": 7, "facts": {}}'
        return self.files.get(path)

    def _index(self, rows, layout):
        lines = [
            f"{cik}|CAFÉ | GLASS|{form}|{day:{layout}}|edgar/data/{cik}/{name}.txt\n" for cik, form, day, name in rows
        ]
        return (INDEX_HEADER + "".join(lines)).encode("latin-1")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        edgar = self.server
        edgar.requests.append((time.monotonic(), self.path, self.headers["User-Agent"]))
        fault = next(
            (faults.pop(0) for part, faults in list(edgar.faults.items()) if part in self.path and faults), None
        )
        body = edgar.content(self.path)
        status, length = 200, None
        if isinstance(fault, int):
            status, body = fault, TOO_FAST
        elif body is None:
            status, body = (403, ACCESS_DENIED) if "index" in self.path else (404, b"")
        elif fault in ("cut", "dropped"):  # a short reply that claims to be whole, and one that does not
            length, body = len(body) if fault == "dropped" else None, body[:-20]
        self.send_response(status)
        self.send_header("Content-Length", str(length or len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
