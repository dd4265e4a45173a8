from finlake.udfs.text.words import WordFinder


def test_whole_words_and_phrases_in_any_case():
    text = "İ 😀 Risk-free risks of the SUPPLY  chain, supply chains, and Moody’s."
    found = WordFinder(["risk", "supply chain", "supply", "moody's"]).find(text)
    assert [(word, text[start:end]) for word, start, end in found] == [
        ("risk", "Risk"),
        ("supply chain", "SUPPLY  chain"),
        ("supply", "SUPPLY"),
        ("supply", "supply"),
        ("moody's", "Moody’s"),
    ]


def test_plurals_count_unless_they_are_named_too():
    words = ["crisis", "policy", "tax", "supply chain", "future", "futures", "day"]
    text = "Crises, policies, taxes, supply chains, futures, days and taxing."
    assert [word for word, _, _ in WordFinder(words, with_plurals=True).find(text)] == words[:4] + words[5:]
