"""Writes the parts of the demo's sample that cannot be typed: the prospectus and the prices. Both are invented."""

import random
from pathlib import Path

import exchange_calendars
from reportlab.lib.pagesizes import A5
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph

SAMPLE = Path(__file__).resolve().parents[1] / "src" / "finlake" / "sample"

PROSPECTUS = """
# About this document
This prospectus is a fictional sample. The fund, its figures and its terms are invented, and nothing here is an offer.
# Investment objective
The Fund seeks income and steady growth from companies that own or serve ports. It is meant for investors who can \
leave their money in place for at least five years.
# Investment policy
The Fund invests at least 70% of its net assets in:
(a) shares of port and ferry operators;
(b) bonds of those operators, provided that:
  (i) they are rated BBB or better; and
  (ii) they mature within ten years; and
(c) deposits with banks.
No more than 10% of net assets may be lent to one issuer. The Fund may borrow up to U.S. $5.0 million for no longer \
than a month, to meet redemptions.
# Risk factors
The value of shares can fall as well as rise, and investors may not get back what they paid. The main risks are these:
• Trade may shrink, which lowers the fees that ports earn.
• A storm or a strike may close a port for weeks.
• Rising interest rates lower the price of bonds.
The Fund holds few industries, so its price may swing more widely than that of a broad market. In a falling market it \
may be unable to sell small holdings quickly at a fair price, and it may then delay redemptions for up to ten days.
# Fees and expenses
The manager receives 0.85% of net assets a year. There is no charge on entry or exit. Other costs, e.g. those of \
custody and audit, are borne by the Fund and are capped at 0.20% a year.
"""


def write_prospectus(path: Path) -> None:
    def furniture(canvas: Canvas, document: BaseDocTemplate) -> None:
        canvas.setFont("Helvetica", 8)
        canvas.drawString(36, A5[1] - 28, "Harbourwick Ports Fund (fictional)")
        canvas.drawCentredString(A5[0] / 2, 24, str(document.page))

    body = ParagraphStyle("body", fontName="Helvetica", fontSize=10.5, leading=14, spaceAfter=7)
    heading = ParagraphStyle("heading", body, fontName="Helvetica-Bold", fontSize=12, keepWithNext=True)
    story = []
    for line in PROSPECTUS.strip().splitlines():
        first, _, rest = line.strip().partition(" ")
        indent = 20 * line.startswith(" ")
        if first[0] in "(•":
            story.append(Paragraph(rest, ParagraphStyle("", body, leftIndent=indent + 20, bulletIndent=indent), first))
        else:
            story.append(Paragraph(rest, heading) if first == "#" else Paragraph(line, body))
    columns = [Frame(left, 150, 178, A5[1] - 200) for left in (30, 214)]
    document = BaseDocTemplate(str(path), pagesize=A5, invariant=True, title="A fictional prospectus")
    document.addPageTemplates(PageTemplate(frames=columns, onPage=furniture))
    document.build(story)


def write_prices(path: Path) -> None:
    chance, close, lines = random.Random(1), 20.0, ["Date,Ticker,Close,Adj Close,Volume"]
    for day in exchange_calendars.get_calendar("XNYS").sessions_in_range("2024-01-02", "2024-06-28"):
        close *= chance.lognormvariate(0, 0.02)
        lines.append(f"{day:%Y-%m-%d},ZZORW,{close:.2f},{close:.2f},{chance.randrange(80_000, 400_000, 100)}")
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    write_prospectus(SAMPLE / "prospectuses" / "harbourwick.pdf")
    write_prices(SAMPLE / "fictional-prices.csv")
