import pytest

from tests.jobs.chain import Chain, at
from tests.jobs.test_jobs import tiny_settings
from tests.trades import RISKS, risk_factor

PLAIN = [f"The company had {n} customers in its market this year." for n in range(10)]
LACKS = {"0-2021": "cyber", "1-2020": "tax", "9-2021": "flood"}


@pytest.fixture(scope="module")
def chain(spark, tiny_model, tmp_path_factory):
    """Firms 0 to 7 share a sector. Firm 9 is alone in its own, and firm 8 has no Item 1A."""
    documents, sections, sentences = [], [], []
    for firm, year in ((firm, year) for firm in range(10) for year in (2020, 2021)):
        name, topic = f"{firm}-{year}", "risk_factors" if firm != 8 else None
        documents.append(
            {"doc_id": name, "kind": "filing", "cik": firm, "sic": "6021" if firm < 9 else "1000", **at(year)}
        )
        sections.append({"doc_id": name, "topic": topic, "status": "found", "is_preferred": True})
        risks = [text for risk in RISKS if risk != LACKS.get(name) for text in risk_factor(risk, name, 10)]
        for number, text in enumerate(PLAIN + risks):
            place = {"start_offset": 100 * number, "end_offset": 100 * number + len(text)}
            sentences.append({"doc_id": name, "topic": topic if text in risks else None, "text": text, **place})
    documents.append({"doc_id": "quarterly", "kind": "filing", "form": "10-Q", "cik": 0, **at(2021, 6)})
    labels = [{"text": PLAIN[0].upper(), "is_risk": False}, {"text": "Hackers may strike.", "is_risk": True}]
    sources = {"documents": documents, "sections": sections, "sentences": sentences, "risk_labels": labels}
    return Chain(spark, tmp_path_factory.mktemp("risks"), tiny_settings(tiny_model, **{"risks.topics": 4}), **sources)


def risk_of(words):
    [name] = [name for name, own in RISKS.items() if set(words) <= set(own.split())]
    return name


def test_the_classifier_finds_the_risks_of_a_report_without_a_section(chain):
    picked = chain.rows("risk_sentences", doc_id="8-2021", origin="classifier")
    assert sorted(row["sentence_no"] for row in picked) == list(range(11, 51))
    assert len(chain.rows("risk_sentences", doc_id="2-2021", origin="section", probability=None)) == 40
    assert "Hackers may strike." in chain.fitted_on[0]["text"].to_pylist()
    queue = sorted(chain.rows("risk_label_queue"), key=lambda row: row["rank"])
    assert len(queue) == 500 and PLAIN[0] not in {row["text"] for row in queue}
    assert [row["uncertainty"] for row in queue] == sorted((row["uncertainty"] for row in queue), reverse=True)


def test_without_a_classifier_the_queue_is_random_and_no_label_comes_from_after_the_cutoff(chain, tiny_model, tmp_path):
    late, early = (risk_factor("tax", name)[0] for name in ("2-2021", "2-2020"))
    settings = tiny_settings(tiny_model, **{"risks.train_on": "labels", "risks.cutoff": "2020-12-31"})
    first = Chain(
        chain.spark, tmp_path, settings, risk_labels=[{"text": text, "is_risk": True} for text in (late, early)]
    )
    first.tables |= {name: chain.table(name) for name in ("documents", "sections", "sentences")}
    queue = first.rows("risk_label_queue", uncertainty=None)
    assert len(queue) == 10 * 50 - 10 - 5 and {row["doc_id"][-4:] for row in queue} == {"2020"}
    assert {late, early} & set(first.fitted_on[0]["text"].to_pylist()) == {early}


def test_omissions_have_a_peers_sentence_and_too_few_peers_give_no_verdict(chain):
    assert {risk_of(row["keywords"]) for row in chain.rows("risk_topics", uniqueness=1)} == set(RISKS)
    found = chain.rows("risk_omissions")
    assert {(row["doc_id"], risk_of(row["keywords"]), row["peer_share"], row["peers"]) for row in found} == {
        ("0-2021", "cyber", 1, 7),
        ("1-2020", "tax", 1, 7),
    }
    for row in found:
        assert row["evidence"] in risk_factor(LACKS[row["doc_id"]], row["evidence_id"], 10)
        assert row["evidence_id"][-4:] == row["doc_id"][-4:]
    reasons = {row["doc_id"]: row["reason"] for row in chain.rows("risk_coverage", year=2021) if row["reason"]}
    assert reasons == dict.fromkeys(["8-2021", "9-2021"], "it has fewer than 3 peers")


def test_new_and_dropped_risks(chain):
    assert {
        (row["doc_id"], row["change"], risk_of(row["keywords"]), row["evidence_id"])
        for row in chain.rows("risk_changes")
    } == {
        ("0-2021", "dropped", "cyber", "0-2020"),
        ("1-2021", "new", "tax", "1-2021"),
        ("9-2021", "dropped", "flood", "9-2020"),
    }
