"""English and French words whose full stop need not end a sentence, in lower case and without that stop."""

from finlake.udfs.text.words import word_set

NEVER_LAST = word_set(
    "mr mrs ms messrs mme mmes mlle dr prof hon rev gen sen rep gov lt sgt capt vs v e.g i.e cf viz approx incl excl "
    "resp ft mt st ste c.-à-d"
)

BEFORE_NUMBER = word_set(
    "no nos jan feb mar apr jun jul aug sep sept oct nov dec janv févr avr juill déc sec secs art arts reg regs rul "
    "proc p pp pg n nn para paras fig vol ch chap ex exh supp stat app cl rs est fed pt tit col amend ed ext tel tél "
    "ref réf env doc op so wall wheat how pet"
)
"""Some are also plain words, which do end a sentence before anything but a number."""

_COMPANIES = (
    "inc corp co cos ltd llc llp plc bros cie pty pte mfg mfr pvt mgmt intl int'l nat'l natl assn ass'n assocs bhd"
)
_OTHER = "jr sr esq etc al dept dep't ave av bd blvd rd sq mil ph.d lbs oz bn qtr yr yrs avg mos pct seq univ rel"
_STATES = (
    "ala ariz ark cal calif colo conn del fla ga haw ill ind kan ky la md mass mich minn miss mo mont neb nev okla "
    "ore pa tenn tex va vt wash wis wyo"
)
_CITATIONS = (
    "admin aff am ann app appx arg auth bankr br cert cir civ comm comm'n comp cong cons const crim ct decl def defs "
    "dep dist div econ educ elec emps ency eng evid exec fed harv hosp ins instr int jud litig misc mun pls prob "
    "proc prods pub rec reg regs rptr rul sch serv servs sess stan stat stats subd sup supp sys tel tit tr treas "
    "unif vet"
)
SOMETIMES_LAST = word_set(f"{_COMPANIES} {_OTHER}")
"""These end a sentence only before one of the `OPENERS`."""
CAPITALISED = word_set(f"{_STATES} {_CITATIONS} art ch ed ex sec rev rep ad com")
"""Like `SOMETIMES_LAST`, but only when capitalised: `Wash.` and `Pub.`, but not `wash.` and `pub.`."""

OPENERS = word_set(
    "a accordingly additionally after all also although among an and any as at because before both but by certain "
    "consequently during each finally first for from further furthermore he here his how however i id if in indeed "
    "instead it its many moreover most neither nevertheless no nor now on other our please prior pursuant rather see "
    "she since so some such that the their there therefore these they this those thus to under unless upon we what "
    "when where whether while why with yet you "
    "au aucun aucune ce celle celui cependant ces cet cette chaque dans elle elles en il ils le les leur lorsque "
    "nous par pour si toutefois tout toute un une vous"
)
"""Words that open sentences and not names."""
