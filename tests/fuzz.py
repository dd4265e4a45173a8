"""Damage for the parsers, and the whole path that it must survive."""

from finlake.udfs.edgar.filing import read_filing
from finlake.udfs.sections.items import find_items
from finlake.udfs.sections.prospectus import find_main_sections
from finlake.udfs.text.sentences import laid_out_sentences

PIECES = [
    *(b"<DOCUMENT>\n<TYPE>EX-13\n", b"<TEXT>", b"</TEXT></DOCUMENT>", b"FILER:\n", b"<PAGE>\n", b"<pre>", b"<table>"),
    *(
        b"<td>",
        b"</table>",
        b"<b>",
        b"<p>",
        b"<a href='#x' id='x'>",
        b"&#",
        b"<!--",
        b"<",
        b"\xff",
        b"\r",
        b"\n",
        b"\t",
    ),
    *(
        b" ",
        b".",
        b". ",
        b"-",
        b"1",
        b"1, ",
        b"a",
        b"A",
        b"$",
        b"\n12\n",
        b"\nItem 7. ",
        b"\nPART I",
        b"item 1 ",
        b"see ",
    ),
    *(b"\nNotes to Financial Statements\n", b"\nManagement's Discussion\n", b"incorporated ", b"U.S. ", b"reports "),
]


def damage(data, chance):
    for _ in range(chance.randint(1, 6)):
        start = chance.randrange(chance.choice([2000, len(data) + 1]))
        filler = chance.choice(
            [chance.randbytes(8), chance.choice(PIECES) * chance.choice([1, 1, 30, 3000]), data[-start:][:5000]]
        )
        data = data[:start] + filler + data[start + chance.choice([0, 1, 50, 5000]) :]
    return data


def to_sentences(envelope, path):
    count = 0
    for document in read_filing(envelope, path):
        text, layout = document.text, document.layout
        sections = find_items(text, layout, document.form, document.filing_year) + find_main_sections(text, layout)
        assert all(0 <= section.span[0] <= section.span[1] <= len(text) for section in sections if section.span)
        count += sum(1 for _ in laid_out_sentences(text, 0, len(text), layout.tables))
    return count
