"""Runs in the peer's own environment: prints the processor seconds that pdfplumber takes over the files named."""

import json
import sys
import time

import pdfplumber

if __name__ == "__main__":
    started, pages = time.process_time(), 0
    for path in sys.argv[1:]:
        with pdfplumber.open(path) as pdf:
            for page in pdf.pages:
                pages += page.extract_text() is not None
                page.close()
    print(json.dumps({"pages": pages, "seconds": time.process_time() - started}))
