"""The wording of expectations, plans and forecasts, and the wording that only resembles it.

The patterns are for RE2. They match whole words of text in lower case, with single spaces between the words.
"""


def _any(*patterns: str) -> str:
    return rf"\b(?:{'|'.join(patterns)})\b"


def _up_to(words: int) -> str:
    """At most so many words of the same clause."""
    return rf"(?:[\w'&$%.-]+ ){{0,{words}}}?"


_ADVERBS = (
    r"(?:(?:\w+ly|not|now|still|also|all|both|just|again|therefore|then|do|does|don't|would|continues? to"
    r"|kind of) ){0,3}"
)
_BE = r"(?:is|are|am|remains?|\w+'(?:re|m)|(?:it|that|there|he|she|what|which|who)'s|continues? to be)"
_WE = r"(?:we|i|we'd|i'd|company|management|corporation|firm|bank)"
_GUIDANCE = r"(?:guidance|outlook|forecasts?|guide|expectations?|projections?|targets?)"
_AIM = r"(?:goals?|targets?|objectives?|plans?|aim|intent|intention|expectations?|hope|ambition)"
_PERIOD = r"(?:fiscal |calendar )?(?:years?|quarters?|months?|weeks|decades?)"
_FIGURE = rf"{_up_to(4)}\$?\d+"
_SPEAK = (
    "discuss|review|cover|walk|talk|speak|comment|summarize|recap|highlight|mention|refer|remind|conclude|wrap|answer"
    "|touch|let you|say|tell you|point out|note|ask|(?:begin|start|close) (?:with|by|off)"
    "|go (?:over|through|next|ahead)"
    "|(?:turn|hand|pass|open|go) (?:to|it|over|up|back|now|things|the (?:call|line|floor|conference))|take you through"
    rf"|take {_up_to(3)}questions?|(?:provide|give|share|offer|(?:go|get) into) {_up_to(4)}"
    "(?:details?|color|overview|updates?|comments|remarks|highlights|thoughts|summary|perspective|context)"
)

NOT_A_STATEMENT = "|".join(
    [
        r"\?\W*$",
        _any(r"(?:can|could|do|would) you|wondering|curious|(?:wanted|want|like) to (?:ask|understand)|my question"),
        # The safe harbour, and other warnings that the future is unknown.
        _any(
            r"forward.looking (?:statements?|information|comments|remarks)|safe.harbou?r|litigation reform act",
            rf"actual {_up_to(8)}(?:may|might|could|can|will|to) {_up_to(2)}"
            r"(?:differ|vary|be (?:materially )?different)",
            r"(?:differ|vary) materially|similar (?:expressions|words|terms)"
            r"|no (?:duty|obligation) to (?:\w+ ){0,2}(?:update|revise)",
            r"undue reliance|risks,? (?:and )?uncertainties|words (?:such as|like|of similar)|statements regarding",
        ),
        r'["“](?:expects?|anticipates?|intends?)[,.]?["”]',
    ]
)
"""A sentence with one of these never counts."""

OTHER_SENSES = _any(
    # What was once expected.
    rf"(?:was|were|had|did|didn't|wasn't|weren't|hadn't) (?:been |we |you )?{_ADVERBS}"
    r"(?:expect\w*|anticipat\w+|project\w*|forecast\w*|plan\w*|intend\w*|scheduled|going|gonna|on track|targeting"
    r"|guiding|likely|positioned)",
    rf"(?:than|as|we|i|they|previously|originally|initially)[ -]{_ADVERBS}"
    r"(?:expected|anticipated|projected|forecasted|planned)",
    r"(?:exceed\w*|beat\w*|surpass\w*|met|missed|(?:above|below) (?:the|our|its)|ahead of|within|in.line with"
    r"|consistent with|than|versus|relative to|compared (?:to|with)|short of|withdr\w+|suspend\w*)"
    rf" {_up_to(6)}{_GUIDANCE}(?: range)?",
    # What anyone would expect, and what others want.
    r"(?:as|like|what|than) (?:you|one|you'd) (?:would |might |can |could |may )?expect"
    r"|(?:come to|what to|reasonably) expect",
    r"(?:customers?|consumers?|clients?|guests?|people|users?|members?|patients?) (?:\w+ )?expects?"
    r"|(?:to|better|and) anticipate",
    rf"{_BE} {_ADVERBS}intended|(?:consideration|amount) {_up_to(4)}expects? to (?:be entitled|receive)",
    # A speaker's next words, and what the reader will see.
    r"(?:i will|i'll|i'm going to|i am going to)(?: \w+)?",
    rf"(?:will|\w+'ll|going to) (?:(?:now|then|also|just|first|briefly|next|be|probably) ){{0,2}}(?:{_SPEAK})(?:ing)?",
    r"you(?:'ll| will) (?:also )?(?:find|note|notice|recall|remember|hear|have seen|see (?:on|in|that))|if you will"
    r"|at will|free will",
    # A "will" that depends on a doubt, or on a test in the accounts.
    r"(?:whether|probable|likely.than.not|possible that|risk that|possibility|likelihood|probability"
    r"|uncertain\w* (?:as to|about|how|if|when|what)|unclear|not certain|predict|(?:not|don't) know|determines?"
    r"|assess\w*)"
    r",? (?:\S+ ){0,18}?will",
    rf"changes? in {_up_to(12)}will|we estimate the {_up_to(8)}will",
    r"will (?:generally|typically|usually|normally|often|sometimes|occasionally|periodically|depend|vary|fluctuate"
    r"|differ)",
    r"will (?:mature|expire|terminate|vest|bear interest|accrue|be (?:due|payable))",
    rf"(?:if|when|whether|unless|in which) (?:the )?{_WE} (?:are |is )?{_ADVERBS}"
    r"(?:expect(?:s|ing)?|anticipat(?:es?|ing)|intends?|plan(?:s|ning)?|forecasting|projecting)|i hope",
    r"reasonably likely|to (?:better )?position us|(?:of|for) the next year",
    r"(?:pension|benefit|compensation|health|retirement|stock|incentive) plans",
    r"going to (?:the|a|an|our|their|your|this|that|these|those|market|\d+)",
    # Advice.
    r"(?:you|i|we|investors?|readers?|it|they|one|which) should (?:not |also )?(?:be )?"
    r"(?:read|not(?:e|ed)|refer|say|mention|add|point|consider\w*|review\w*)",
    r"should (?:not |also )?be (?:read|considered|viewed|noted|regarded|construed|relied|used|evaluated|recogni[sz]ed"
    r"|recorded|applied|accounted|classified|interpreted)",
    r"(?:accounting|authoritative|fasb|sec|irs|regulatory|new|this|amended|interpretive|tax) guidance "
    r"(?:is|on|requires|includes|for)",
)
"""These are taken out of a sentence before cues are looked for."""

STATED = _any(
    r"expects?|anticipates?|foresees?|intends?",
    rf"{_BE} {_ADVERBS}(?:expecting|anticipating|forecasting|projecting|planning|targeting|guiding|aiming|estimating"
    r"|modeling)",
    rf"{_WE} {_ADVERBS}(?:plan (?:to|on|for)|aim|hope|envision)|plans to",
    rf"(?:is|are) {_ADVERBS}(?:expected|anticipated|projected) to {_up_to(25)}"
    rf"(?:in|during|by|over|for|through) {_up_to(5)}(?:20\d\d|next)",
    rf"believes? {_up_to(45)}will {_up_to(3)}(?:sufficient|adequate)",
    rf"we {_ADVERBS}estimate (?:that )?(?:we|our|it) {_up_to(15)}will",
)
"""The company says that it expects or plans something."""

IMPLIED = _any(
    r"will|\w+'ll|won't|gonna",
    rf"{_BE} {_up_to(2)}going to",
    rf"{_BE} {_ADVERBS}(?:expected|anticipated|projected|forecast(?:ed)?|planned|slated|poised"
    r"|(?:estimated|scheduled|set|likely|looking|about) to)",
    rf"{_WE} {_ADVERBS}(?:forecasts?|projects?|targets?) (?:that|an?|our|to|for|(?:\S+ ){{0,8}}?(?:to|\$?\d+))",
    r"(?:expected|anticipated|projected|forecast(?:ed)?|planned) to (?:\S+ ){0,8}?"
    r"(?:\$?\d+|next|this|later|continue|(?:in|de)crease|grow|close)",
    r"on (?:track|pace|schedule) (?:to|for)",
    rf"(?:(?:our|company's|management's) {_up_to(3)}{_AIM} {_up_to(5)}|the {_AIM} )(?:is|are|remains?) {_ADVERBS}"
    r"(?:to|that|for)",
    r"(?:rais|lower|increas|reduc|narrow|tighten|updat|revis|maintain|reaffirm|affirm|reiterat|confirm|initiat"
    rf"|introduc)(?:e|es|s|ing)? {_up_to(7)}(?:guidance|outlook|forecast)",
    rf"(?:raised|lowered|increased|narrowed|reaffirmed|reiterated) {_up_to(7)}(?:guidance|outlook)",
    r"(?:guidance|outlook|(?:our|this) (?:\S+ )?forecast),? (?:\S+ ){0,12}?"
    r"(?:assumes?|reflects?|includes?|implies|contemplates?|incorporates?|calls for|excludes?|remains?"
    r"|does not (?:include|assume|reflect))",
    rf"(?:guidance|outlook) {_up_to(7)}(?:is|of|at|to) {_up_to(4)}(?:\$[\d.,]*\d|\d{{1,3}}(?:\.\d+)?)",
    rf"(?:included|reflected|assumed|contemplated|embedded|baked|factored) (?:in|into) {_up_to(4)}(?:guidance|outlook)",
    rf"should {_ADVERBS}(?:be (?:\$?\d+|negative|in the range|in line|slightly|relatively|stable|more|less|up|down"
    r"|flat|about|approximately|around|roughly|between|higher|lower|able|sufficient|complete\w*|similar|better"
    r"|positive|a)"
    r"|continue|help|benefit|improve|grow|increase|decrease|decline|drive|lead|result|allow|enable|provide|see|start"
    r"|begin|remain|contribute|generate|deliver|support|position|come|accelerate|moderate|translate|ramp|bring)",
    rf"(?:sufficient|adequate) {_up_to(30)}(?:next (?:twelve|12)|foreseeable)",
    rf"(?:confident|optimistic) {_up_to(4)}(?:ability to|we can|future|outlook|prospects)",
    rf"(?:believe|think|confident) (?:that )?we can {_ADVERBS}"
    r"(?:continue|achieve|accomplish|deliver|grow|improve|drive|reach|generate|sustain|maintain)",
    rf"(?:we|i) {_ADVERBS}(?:believe|think) {_up_to(12)}(?:would|could) {_ADVERBS}(?:be|grow|reach) {_FIGURE}",
    rf"we {_ADVERBS}see {_up_to(10)}(?:to be|coming in|growing|being) {_up_to(10)}\$?\d+",
    r"(?:positioned|positions? us(?: well)?) (?:well )?(?:to|for)",
)
"""The grammar points to the future."""

LATER_PERIOD = _any(
    rf"(?:next|coming|upcoming) (?:(?:few|several|couple of|\d+|two|three|four|five|twelve) )?{_PERIOD}",
    r"(?:going|moving) forward|as we (?:go|move|look) (?:forward|ahead)|looking ahead|looking forward,? (?:we|i)"
    r"|later (?:this|in the) (?:year|quarter|month)",
    r"(?:rest|remainder|balance) of (?:the|this) (?:fiscal )?year|(?:years|quarters|months) (?:ahead|to come)",
    # A speaker who lists guidance says "we expect" only once.
    r"to (?:be|range|grow|increase|decline|decrease) (?:between|in (?:the|a) range|from|up|down|approximately) "
    rf"{_FIGURE}|(?:expected|projected|anticipated) (?:of|at) {_FIGURE}",
)
"""Like a later year, this counts only in a sentence that is not in the past tense."""

YEAR = (
    r"\b(?:in|by|for|through|into|until|during|beyond|of|our|early|mid|late)[ -](?P<fiscal>fiscal )?(?:calendar )?"
    r"(?:year )?"
    r"(?P<year>(?:19|20)\d\d)\b"
)

NO_FORECAST = _any(
    # The arrangements for a call.
    r"webcasts?|replay|playback|dial-in|dialing|listen-only|conference call"
    r"|(?:today's|this) (?:call|conference|presentation|discussion)",
    r"during the call|question.and.answer|q&a|(?:next|first|last|final|your) questions?|operator instructions"
    r"|slide presentation",
    r"(?:available|posted) (?:on|at|in|under) (?:\S+ ){0,4}(?:web ?site|www|https?)"
    r"|unless otherwise (?:noted|stated|specified|indicated)",
    r"(?:our|my) (?:\w+ )?(?:comments|remarks|discussion|commentary) (?:today|will)|will (?:be )?refer\w*|see note"
    r"|following table",
    # Doubts and conditions.
    r"(?:no|any) (?:assurances?|guarantees?)|(?:cannot|can't) (?:\w+ )?(?:assure|assurances?|guarantee|be certain)",
    r"^(?:if|when|unless|should) (?:the|a|an|any|our|such|these|actual|it|there|we (?:are|do|fail|determine|conclude))",
    # Methods of accounting.
    r"fair values?|impair\w+|carrying (?:value|amount)s?|valuation|actuarial|discount(?:ed| rates?)|deferred tax"
    r"|tax positions?",
    r"useful li(?:fe|ves)|credit loss(?:es)?|allowances?|performance obligations?|reporting units?|recoverab\w+"
    r"|judgments?",
    r"(?:recogni[sz]|record|accru)(?:e|es|ed|s) (?:\w+ ){0,5}(?:when|if|as)|estimates|hypothetical|asc|asu|fasb|sfas"
    r"|assumptions|accounting (?:standards?|pronouncements?|polic\w+)|effective for",
    r"to the extent|in the event|if any|(?:is|are) "
    r"(?:based on|estimated (?:using|based|by)|calculated|determined|measured)",
)
"""In a sentence with one of these, only a `STATED` cue counts."""
CONTRACT_TERM = _any(
    r"due (?:in|on|by|through|20\d\d)|matur\w+|expir\w+|payable|notes|leases?|vest\w*|effective|term loans?",
    r"credit (?:facility|agreement)|carry-?forwards?|available",
)
"""A later date in such a sentence is one that a contract or a rule has fixed."""
PAST_TENSE = _any(
    r"was|were|had|did|grew|rose|fell|drove|saw|made|came|said|(?:in|de)creased|declined|reported|delivered|total+ed"
    r"|ended|compared"
)
