"""Small PDFs, drawn line by line."""

import io
import textwrap

from reportlab.pdfgen.canvas import Canvas


def pdf(*pages, **options):
    """A page is a list of (x, distance from the top, text), with a font and size after them if need be."""
    buffer = io.BytesIO()
    canvas = Canvas(buffer, pagesize=(595, 842), invariant=True, **options)
    for page in pages:
        for x, y, text, *font in page:
            canvas.setFont(*(font or ("Helvetica", 10)))
            canvas.drawString(x, 842 - y, text)
        canvas.showPage()
    canvas.save()
    return buffer.getvalue()


def lines(x, y, texts):
    return [(x, y + 12 * number, text) for number, text in enumerate(texts)]


def wrapped(x, y, text, width=100):
    return lines(x, y, textwrap.wrap(text, width))


def heading(y, text, size=13):
    return 50, y, text, "Helvetica-Bold", size


def entry(x, y, marker, text):
    return [(x, y, marker), (x + 22, y, text)]
