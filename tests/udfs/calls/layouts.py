"""One invented call, written out as each vendor would."""

import json

TURNS = [
    ("Operator", "operator", "prepared", "Good day, and welcome to the call. I will now hand over."),
    ("Ann Roe", "executive", "prepared", "Thank you. Sales rose 4% to $1.2 billion. Outlook: we expect more."),
    ("Operator", "operator", "qa", "Our first question comes from the line of Bo Poe."),
    ("Bo Poe", "analyst", "qa", "Thanks. Why did margins fall?"),
    ("Ann Roe", "executive", "qa", "Tin was dearer, and we could not pass that on."),
]
_THIN, _THICK = "-" * 80, "=" * 80


def _spoken(turns, label, qa_heading):
    first = next(n for n, turn in enumerate(turns) if turn[2] == "qa")
    blocks = [f"{label(n, *turn[:3])}{turn[3]}" for n, turn in enumerate(turns)]
    return "\n\n".join([*blocks[:first], *filter(None, [qa_heading]), *blocks[first:]])


def streetevents(turns=TURNS):
    titles = {"operator": "", "executive": ",  Marrow Tin Inc. - CFO", "analyst": ",  Quoin Bank - Analyst"}
    speech = _spoken(
        turns,
        lambda n, name, role, part: f"{_THIN}\n{name}{titles[role]}   [{n + 1}]\n{_THIN}\n",
        f"{_THICK}\nQuestions and Answers\n{_THIN}",
    )
    return f"""Thomson Reuters StreetEvents Event Transcript
E D I T E D   V E R S I O N

Q1 2024 Marrow Tin Inc Earnings Call
APRIL 25, 2024 / 9:00PM GMT

{_THICK}
Corporate Participants
{_THICK}

 * Ann Roe
   Marrow Tin Inc. - CFO

{_THICK}
Presentation
{speech}

{_THIN}
Disclaimer
{_THIN}
The vendor may change this document.
"""


def streetevents_xml(turns=TURNS):
    return (
        f'<?xml version="1.0"?><Event Id="1"><EventStory><Body><![CDATA[{streetevents(turns)}]]></Body></EventStory>'
        "<companyName>Marrow Tin Inc</companyName><companyTicker>ZZM</companyTicker>"
        "<startDate>25-Apr-24 9:00pm GMT</startDate></Event>"
    )


def seeking_alpha(turns=TURNS):
    return (
        "Marrow Tin Inc. (NYSE:ZZM) Q1 2024 Earnings Conference Call April 25, 2024 5:00 PM ET\n"
        "Company Participants\nAnn Roe - CFO\nConference Call Participants\nBo Poe - Quoin Bank\n"
        + _spoken(turns, lambda n, name, role, part: f"{name}\n", "Question-and-Answer Session")
    )


def motley_fool(turns=TURNS):
    titles = {"operator": "", "executive": " -- Chief Financial Officer", "analyst": " -- Quoin Bank -- Analyst"}
    text = (
        "Marrow Tin Inc. (ZZM 1.50%)\nQ1 2024 Earnings Call\nApr 25, 2024, 5:00 p.m. ET\n"
        "Contents:\nPrepared Remarks\nQuestions and Answers\nCall Participants\nPrepared Remarks:\n"
        + _spoken(
            turns,
            lambda n, name, role, part: f"{name}{titles[role]}\n",
            "10 stocks we like better than Marrow\nBuy them now.\n*Stock Advisor returns as of today\n"
            "Questions & Answers:",
        )
        + "\nDuration: 5 minutes\nCall participants:\nAnn Roe -- Chief Financial Officer\n"
        "This article is a transcript made for The Motley Fool."
    )
    return f"<html><body><nav>Log in</nav>{''.join(f'<p>{line}</p>' for line in text.splitlines())}</body></html>"


def capital_iq(turns=TURNS):
    components = {
        ("operator", "prepared"): "Presentation Operator Message\nOperator",
        ("executive", "prepared"): "Presenter Speech\nExecutives - CFO",
        ("operator", "qa"): "Question and Answer Operator Message\nOperator",
        ("analyst", "qa"): "Question\nAnalysts - Quoin Bank",
        ("executive", "qa"): "Answer\nExecutives - CFO",
    }
    speech = _spoken(turns, lambda n, name, role, part: f"{components[role, part]}\n", None)
    return f"Marrow Tin Inc., Q1 2024 Earnings Call, Apr 25, 2024\n{speech}"


def plain(turns=TURNS):
    return _spoken(turns, lambda n, name, role, part: f"{name}: ", None)


def fmp(turns=TURNS):
    call = {"symbol": "ZZM", "quarter": 1, "year": 2024, "date": "2024-04-25 17:00:00"}
    return json.dumps([call | {"content": plain(turns).replace("\n\n", "\n")}])


def earningscall(turns=TURNS):
    return json.dumps(
        {
            "event": {"year": 2024, "quarter": 1, "conference_date": "2024-04-25T17:00:00.000-04:00"},
            "speakers": [{"speaker": turn[0][:2], "text": turn[3]} for turn in turns],
            "speaker_name_map_v2": {turn[0][:2]: {"name": turn[0]} for turn in turns},
        }
    )


def table(turns=TURNS):
    rows = [f'ZZM;25.04.2024;Q1 2024;{n};{t[0]};{t[1]};{t[2]};"{t[3]}"' for n, t in enumerate(turns)]
    return "\n".join(["Our calls", "", "Ticker;Date;Quarter;Turn;Speaker;Role;Section;Text", *reversed(rows)])


LAYOUTS = {
    "streetevents.txt": streetevents,
    "streetevents.xml": streetevents_xml,
    "seeking_alpha.txt": seeking_alpha,
    "motley_fool.html": motley_fool,
    "capital_iq.txt": capital_iq,
    "plain.txt": plain,
    "fmp.json": fmp,
    "earningscall.json": earningscall,
    "table.csv": table,
}
