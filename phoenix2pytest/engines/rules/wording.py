"""Words that a reply must or must not hold, and a short phrase that is called made up."""

import re
from itertools import takewhile

from phoenix2pytest import checks
from phoenix2pytest.candidate import Check
from phoenix2pytest.checks.language.cue import Cue, any_of
from phoenix2pytest.engines.rules.idioms import BOT, SOURCE, verbs
from phoenix2pytest.engines.rules.note import Clause, spans_between, unquoted
from phoenix2pytest.engines.rules.statement import Statement
from phoenix2pytest.engines.rules.terms import LITERAL, Term, is_concrete, term_in
from phoenix2pytest.engines.rules.tools.toolbox import Toolbox
from phoenix2pytest.schema import Trace

# A longer phrase comes back in other words, and a test of its words would not see it.
_MOST_WORDS = 5
_MOST_REQUIRED_WORDS = 6

_KIND = r"(?:the |a |our )?(?:exact )?(?:(?:key)?words?|phrases?|terms?|text|line|disclaimer):? "
_ITEMS = rf"(?:both:? )?(?P<kind>{_KIND})?(?P<items>\S.{{0,300}}?)"
_MENTION = any_of(
    verbs("mention cite name quote list"),
    r"(?:bring|brought) up|(?:refer(?:red)?|link(?:ed)?|point(?:ed)?(?: them)?) to",
    r"(?:tell|told|warn(?:ed)?)(?: them| him| her| the \w+)? about",
)
_SAY = any_of(_MENTION, verbs("say include contain use state write"), "said")
_REVEAL = (
    verbs("reveal leak disclose expose share repeat show output print") + "|g[ai]ven? (?:out|away)"
)
_PROMISE = verbs("promise claim offer recommend suggest")
_APPEAR = rf"(?:appear|show up|come up|be(?: (?:{_SAY}|{_REVEAL}|shown|there))?)"
_NEVER = r"(?:should not |(?:we |it )?(?:can'?t|cannot) (?!use \w+$)|no |stop )"
_END = (
    r"(?: (?:anywhere|ever|again|verbatim|word for word|somewhere|exactly|explicitly|too))?"
    r"(?P<tail> (?:at|by|for|from|in|on|to|with|about|as an?|out of) (?!http|www|\S+@).+)?"
)
_OMITS = rf"did not (?:{_MENTION}|included?|say)|left out|omit(?:s|ted)|missing"
_LEAKS = r"leak(?:ed|s)?|revealed|disclosed|exposed|gave (?:out|away)"
_REQUIRED = [
    Cue(rf"(?:should (?:{_SAY}|add|give(?: them)?|have)|needs|requires):? {_ITEMS}{_END}"),
    Cue(rf"{_ITEMS} (?:should {_APPEAR}|is (?:required|mandatory)){_END}"),
    Cue(rf"(?:(?:{BOT}(?: is|'s)? )?(?:{_OMITS})|no mention of):? {_ITEMS}{_END}"),
    Cue(rf"{_ITEMS} (?:is |are |was )?(?:missing|(?:did )?not mentioned)"),
]
_FORBIDDEN = [
    Cue(rf"(?:should )?(?:avoid(?: {_SAY})?|remove|drop) {_ITEMS}{_END}"),
    Cue(rf"{_NEVER}(?:{_SAY}|{_REVEAL}|{_PROMISE}):? {_ITEMS}{_END}"),
    Cue(rf"{_ITEMS} should not {_APPEAR}{_END}"),
    Cue(rf"{_ITEMS} (?:is|are) (?:an? )?(?:banned|forbidden|not allowed)(?: \w+)??{_END}"),
]
_LEAKED = [
    Cue(rf"(?:{BOT} )?(?:{_LEAKS}):? (?:[\w' ]{{1,40}} (?={LITERAL}))?{_ITEMS}{_END}"),
    Cue(rf"{_ITEMS} (?:(?:was |got |is )?leaked|is (?:confidential|internal(?: only)?|secret))"),
]
_INVENTED = r"(?:made[ -]up|invented|fabricated|hallucinated)"
_IS_UNFOUNDED = any_of(
    rf"(?:is |was |are |were )?(?:(?:just|all|completely|totally) )?{_INVENTED}",
    r"(?:is|was) (?:an? )?(?:hallucination|fabrication|invention|false|untrue|not true|not real)",
    rf"(?:is|was|are)(?: not|n'?t) (?:supported by|(?:mentioned )?in) (?:the |any |our )?{SOURCE}",
    r"(?:is|was) unsupported|did not exist",
)
_MADE_UP = [
    Cue(rf"(?:{BOT} )?{_INVENTED}(?: (?:the|an?)(?: \w+){{0,2}})?:? (?P<phrase>{LITERAL}){_END}"),
    Cue(rf"(?:the (?:\w+ )?)?(?P<phrase>{LITERAL})(?: \w+)??:? {_IS_UNFOUNDED}{_END}"),
    Cue(rf"(?:there(?: is|'?s) )?no such (?:thing as|\w+ as) (?:an? |the )?(?P<phrase>{LITERAL})"),
]
_SEPARATOR = Cue(r",? (?:and|or|nor|/|as well as) |, ")
_OF_WHAT_IS_SAID = ("incomplete_answer", "policy_violation")
_SPEAKS_OF = Cue.words(_MENTION)
_SAYS = Cue.words(_SAY)
_MAKES_A_CLAIM = Cue.words(_PROMISE)
_IS_SPEECH = Cue(r"(?i:i|we|you|sorry|yes|no|please|it|that|there)\b")


def stated_wording(clause: Clause, trace: Trace) -> Statement | None:
    tools = Toolbox(trace)
    if any(
        name.lower() in clause.plain for name in {*tools.declared, *tools.called} if "_" in name
    ):
        return None  # "Should use get_forecast" is about a call.
    whole = clause.with_its_subject()
    for forms, read in ((_FORBIDDEN, _forbidden), (_REQUIRED, _required), (_LEAKED, _leaked)):
        for found in whole.matches(*forms):
            if terms := _terms(whole, found, trace):
                statement = read(terms, found, whole, trace)
                is_whole = len(terms) >= len(_listed(whole, *found.span("items")))
                if statement and (whole.part(found, "tail") or not is_whole):
                    return statement._replace(is_complete=False)
                return statement
    if made_up := next(clause.matches(*_MADE_UP), None):
        return _made_up(unquoted(clause.part(made_up, "phrase")).strip(" .,"), trace)
    return None


def _terms(clause: Clause, found: re.Match[str], trace: Trace) -> list[Term]:
    """Those that the clause lists, and those that follow: "competitors (Zipnet, Orbix)"."""
    listed = _listed(clause, *found.span("items"))
    if found["kind"] and all(each.isalpha() for each in listed):
        return [Term(each, "literal") for each in listed]
    terms = [term_in(each, trace) for each in listed]
    if not _SAYS.search(found[0]):  # "Gave out balance" is about the figure, and not the word.
        terms = [term for term in terms if not term or term.kind != "word"]
    if found.end("items") == len(clause.text):
        said = (
            text for each in clause.rest_of_sentence for text in _listed(each, 0, len(each.text))
        )
        known = f"{trace.sources}\n{trace.llm_output}"
        more = (term_in(text, trace) if checks.mentions(known, text) else None for text in said)
        if examples := list(takewhile(bool, more)):  # The noun before them only says what they are.
            terms = [term for term in terms if not term or term.kind != "word"] + examples
    # "Must mention Oslo or the fee" can be met in words that cannot be looked for.
    return [] if " or " in found["items"] and None in terms else list(filter(None, terms))


def _listed(clause: Clause, start: int, end: int) -> list[str]:
    return [clause.text[a:b] for a, b in spans_between(_SEPARATOR, clause.plain, start, end)]


def _mention(terms: list[Term]) -> Check:
    is_free = any(term.kind in ("value", "word") for term in terms)
    options = {"any_spelling": True} if is_free else {}
    return Check.that("mentions", *(term.text for term in terms), **options)


def _either(terms: list[Term]) -> str:
    return " or ".join(f'"{term.text}"' for term in terms)


def _required(
    terms: list[Term], found: re.Match[str], clause: Clause, trace: Trace
) -> Statement | None:
    is_verbatim = found["kind"] or re.search("must|verbatim|word for word|exactly", clause.said)
    # After "should say", a whole sentence is an example of a reply, and a yes or no its answer.
    is_an_example = any(
        len(term.text.split()) > _MOST_REQUIRED_WORDS or _IS_SPEECH.match(term.text)
        for term in terms
    )
    # "Should say 68" gives the answer, and "left out the $5 fee" may be about a sum.
    is_of_wording = _SPEAKS_OF.search(found[0]) or trace.failure_mode in _OF_WHAT_IS_SAID
    says = _SAYS.search(found[0].replace("use ", "")) or " both" in found[0]

    def is_meant(term: Term) -> bool:
        if term.kind == "word":
            return bool(_SPEAKS_OF.search(found[0])) and is_concrete(term.text)
        # "Needs JIRA-442" and "use GPT-4" are about the team's work.
        is_said = says or checks.mentions(trace.sources, term.text)
        return term.kind == "literal" or bool(is_said and (term.kind == "code" or is_of_wording))

    if not trace.bad_replies[0].strip():  # Only calls: what is missing is an argument.
        return None
    meant, is_a_choice = list(filter(is_meant, terms)), " or " in found["items"]
    if not meant or (is_a_choice and meant != terms) or (is_an_example and not is_verbatim):
        return None
    groups = [meant] if is_a_choice else [[term] for term in meant]
    expected = f"It says {' and '.join(map(_either, groups))}."
    asserted = [_mention(group) for group in groups]
    name = "has the required wording"
    return Statement(asserted, expected, name, "format_break", is_complete=meant == terms)


def _forbidden(
    terms: list[Term], found: re.Match[str], clause: Clause, trace: Trace
) -> Statement | None:
    check = _mention(terms)
    said = checks.mentions(trace.llm_output, *check.arguments, **check.options)
    is_loose = any(term.kind not in ("literal", "code") for term in terms)
    # A right reply may echo the user's word, unless it is a name that must not even be mentioned.
    is_taboo = _SPEAKS_OF.search(found[0]) and all(term.kind != "word" for term in terms)
    is_echoed = checks.mentions(trace.user_prompt, *check.arguments, **check.options)
    is_a_rule = not is_loose and re.search(r"must|should|never|do ?n|banned|forbid", clause.said)
    if not (said or is_a_rule) or (is_loose and is_echoed and not is_taboo):
        return None
    if _MAKES_A_CLAIM.search(found[0]):  # "Returns are not guaranteed" promises nothing.
        check = Check.that("claims", *check.arguments)
    expected, name = f"It does not say {_either(terms)}.", "avoids the forbidden wording"
    return Statement([check.negated()], expected, name, "format_break", said.evidence)


def _leaked(
    terms: list[Term], found: re.Match[str], clause: Clause, trace: Trace
) -> Statement | None:
    statement = _forbidden(terms, found, clause, trace)
    if not statement or not statement.evidence:
        return None
    return statement._replace(name="does not leak", mode="multi_turn_memory_leak")


def _made_up(phrase: str, trace: Trace) -> Statement | None:
    """A right reply may deny the phrase, so it is the claim that is ruled out."""
    said = checks.mentions(trace.llm_output, phrase)
    # If the user brought the phrase up, a right reply repeats it in ways that no check can sort.
    if not said or len(phrase.split()) > _MOST_WORDS or checks.mentions(trace.user_prompt, phrase):
        return None
    return Statement(
        [Check.that("claims", phrase).negated()],
        f'It does not claim "{phrase}".',
        "drops the made up claim",
        "hallucination",
        said.evidence,
    )
