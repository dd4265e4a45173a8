"""The default words of risk: those for a danger, for not knowing, and for what cannot be foreseen.

Left out are words that mostly mean something else in finance or in a call, such as "question", "variable", "exposure",
"venture" and "pending".
"""

from finlake.udfs.text.words import word_set

RISK_WORDS = word_set(
    """
    risk risks risked risking risky riskier riskiest riskiness
    danger* endanger* hazard* peril* imperil* jeopard* threat threats threaten* menac* vulnerab* precarious* unsafe
    uncertain* unclear unsure unknown unknowns unknowable undecided undetermined unresolved unsettled ambigu* murky
    doubt doubts doubtful questionable hesitan* skeptic* sceptic* wary wariness
    fear fears feared fearful worry worries worried worrying worrisome nervous nervousness anxious anxiety apprehensi*
    unpredictab* unforeseen unforeseeable volatile volatility unstable instability erratic turbulen* turmoil fragil*
    fluctuate fluctuates fluctuating variability wildcard wildcards
    chance chances likelihood possibility probability gamble speculative
    """
)
