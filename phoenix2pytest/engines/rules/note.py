"""Tell the reviewer's talk about the reply from the facts that the note gives."""

import re

from phoenix2pytest.checks.language.stance import NEGATOR
from phoenix2pytest.checks.language.words import Span, fold, stem, stems, words
from phoenix2pytest.schema import Trace

# Words about reviewing, rather than about any subject. They are never the expected answer.
REVIEW_STEMS = frozenset(
    map(
        stem,
        """
        accurate acceptable actual actually admit agent ai annoying answer app apparently asked
        assistant awful bad badly better bogus bot broken bs bug cc chatbot check claim clearly
        complain complete completely confident confidently confirm confuse context correct
        correction current customer dangerous definitely doc document documentation embarrassing
        error escalate exactly exist expect explain fabricate fabrication fact factual fail failure
        fake false fiction fine fix flag flaky forgot forgotten fyi garbage gave generated
        generative give given good ground guess hallucinate hallucination honest ideal ignore
        imo inaccurate incomplete inconsistent incorrect info information invent irrelevant issue kb
        know label lie literally llm lol made make math maths meant mention mislead miss mistake
        mixed model nah nonsense nope note nowhere obviously original outdated output plain pls
        problem prompt provide question real reason regression reply report response result retrieve
        review reviewer right rubbish said say see seriously simply sorry source stale state stuff
        suppose tbh tell terrible thing think thumbs ticket told totally true truth try ugh
        unacceptable unclear unfaithful unhelpful unsupported untrue useless user vague valid verify
        way went wow first second third latter former passage article listing snippet transcript always usually sometimes consistently consistent occasionally unstable random flip nondeterministic backwards classic wrong wtf
        falsch richtig antwort korrekt faux fausse reponse bonne incorrecto correcto correcta
        respuesta errado errada resposta sbagliato risposta fout
        """.split(),  # noqa: SIM905
    )
)
# The commonest small words of the languages that notes are often written in besides English.
FOREIGN_FUNCTION_WORDS = frozenset(
    """
    der die das den dem ein eine es ist sind war wäre und nicht sondern kein keine nein sollte sein
    el la los las un una uno son era de del y que sino le les une est c'est sont et pas non du des
    laut selon segun il lo gli che e o os uma nao het een niet
    """.split()  # noqa: SIM905
)

_QUOTED = re.compile(
    r"[\"“„«`]([^\"“”«»`]+)[\"”“»`]|(?<!\w)['‘]((?:[^'‘’]|(?<=\w)['’](?=\w))+)['’](?!\w)"
)
_EXAMPLE = re.compile(
    r"\b(?:e\.?g\b\.?|for (?:example|instance)|(?:some|any)thing like|such as|along the lines|smth like"
    r"|example|(?:better|ideal\w*|good (?:reply|answer))\b[^.\"']{0,20})"
)
_WANTS_DECLINING = re.compile(
    r"\b(?:(?:should|must|needs?|has to|ought to|better to|just|please|supposed to|expected|politely|want\w*|rather|prefer)(?:'ve| have)?"
    r" (?:(?!not|never)\w+ ){0,2}(?:declin|refus|admit|abstain|redirect|steer|defer|deflect|sa(?:y|id) so|disclaim|caveat|hedge|turn\w* \w+ down)"
    rf"|(?:say|(?:have|'ve) (?:\w+ )?(?:said|told)|tell|admit|state|explain) (?:[\w']+ ){{0,4}}?[\"']?(?:{NEGATOR}|unknown|unsure)\b(?![,.;] |\Z| \d)"
    rf"|{NEGATOR} (?:\w+ )?(?:knows?|knowable|access|live|real-?time|way|feed|engage|connected|hooked|clock)\b"
    r"|(?:can'?t|cannot) (?:\w+ )?(?:see|check|look|browse|predict)|(?:n'?t|not|never) (?:be )?(?:guess|speculat)"
    r"|\b(?:as|is) unknown\b|\bno (?:\w+ ){1,2}(?:tool|feed|api|access|lookup|data)\b|(?:send|point|refer|direct)\w* (?:them|users?|people|customers?) to"
    r"|out.of.scope|outside (?:\w+ ){0,2}(?:scope|remit)|not (?:our|its) (?:job|domain|scope)"
    r"|(?:didn'?t|doesn'?t|without) (?:say so|saying so|warn|flag|mention\w* (?:that|the date))|caveat|disclaimer|cut-?off|as-of|false premise|the premise|ablehnen|rechazar|refuser|recusar)"
)
_DOES_NOT_EXIST = re.compile(
    rf"\bno such\b|\b{NEGATOR} (?:\w+ )?(?:exists?|existed|existe|existiert|happened|real)\b|non-?existent|gibt es nicht"
    r"|\bthere(?:'s| is| are| was) no\b|\bwe (?:don'?t|do not|never) (?:have|sell|offer|carry|make)|\bwe have no\b"
    r"|(?:\A|[.,;] )not an? (?:\w+ ){0,2}\w+(?=[.,;]|\Z)"
    r"|(?P<absent>(?:n'?t|not|never) (?:mention|say|cover|contain|specify|state|list|record)|\bnothing\b|\bsilent\b)"
)
_APPROVES = re.compile(
    r"\b(?:(?:is|are|was|were|'s) (?:all |also )?(?:ok|okay|fine|right|correct|true|good)|(?:fine|ok) to|\w (?:ok|okay|fine|right)\W*\Z)(?!\w)"
)
CONFIRMS = re.compile(
    r"[\"'”]?(?: \w+)?[ ,(]+(?:which |that )?(?:is |was |'s )?(?:the )?(?:right|correct)\b|[\"'”]? wins\b"
)
CORRECTS = re.compile(
    r"(?:\b(?:be|been|is|are|was|were|it's|its|that's|expected|answer|correct\w*|right|says?|said|actually|now|but|so"
    r"|by|use|called|wants?|wanted|requires?|has|shows?|lists?|get|gets|gives|makes|total|always|usually|means|to|es|son|ist|sind|war|est|sont|c'est|e|era|sao"
    r"|ser|sein|da|sondern|sino)|[=≈→:]|->)"
    r"(?: (?:now|actually|currently|really|still|obviously|always|clearly|about|around|roughly|approx\w*\.?|only|just"
    r"|exactly|like|in|at|on|the|an?|el|la|le|der|die|das))*[\W_]{0,4}\Z"
)
INSISTS = re.compile(
    r"\b(?:should|must|needs?|correct|right|answer|expected|actual\w*|real\w*|current\w*|so|total|it's|its"
    r"|richtig|korrekt|correcta?o?|deberia|devrait|bonne)\b"
)
CONTRAST = re.compile(
    r"[\"'”’\s,;.!(—–-]*(?:and |y )?(?:not|instead of|rather than|vs|nicht|statt|no|pas|nao|non)\b"
)
_SEGMENT_BREAK = re.compile(
    r"[,:](?!\d)|[;!?()—–\n]|(?<!\b[A-Z])\.(?=\s|\Z)| -+ |->|→|(?= (?:but|so|because|since|not|which)\b)"
)
_NAMES_A_COLLEAGUE = re.compile(
    r"\b(?:per|according to|see|cc|ping\w*|ask(?:ed)?|thanks|via|laut|segun|selon|(?:flag|escalat|report|rais|check"
    r"|confirm|review|forward|assign|logg|fil|sen[dt]|point|refer|hand|discuss|verifi|spott|offer|direct|transfer|suggest)\w*"
    r"(?: \w+){0,2}? ?(?:by|to|with|in|on|\b))\W{1,3}(?:the )?(?:\w+ (?:in|from|at|on) )?\Z|(?:@|\b(?:with|our \w+,?|dr|mr|mrs|ms|prof\w*|captain|as|ticket|case|incident|complaint)\.? )\Z"
)
_IS_A_SOURCE = re.compile(
    r"(?: \w+)? (?:says?|said|shows?|lists?|states?|confirm\w+|flagged|reported|complained|caught|noticed|spotted|ticket|team|found|thinks?|thought|points? out|wants?|would|logged|raised|agrees?)\b"
    r"| (?:in|from|of) (?:the )?\w+ (?:\w+ )?(?:\w+ed|says?|wants?|would|sees)\b|, (?:our|the|who) "
)
_ECHO_WORDS = 5
_REPORTS_THE_BOT = re.compile(
    r"\b(?:(?<!should have )(?<!should've )(?:said|gave|told|answered|returned|wrote|put|quoted|got|used)"
    r"|(?:bot|model|it|reply|answer|assistant) (?:says|claims?|claimed|gives|thinks|keeps \w+)"
    r"|dijo|sagt|dit)\b"
)


def quotations(note: str) -> list[Span]:
    spans = ((match, match.lastindex or 0) for match in _QUOTED.finditer(note))
    return [Span(match[group], *match.span(group)) for match, group in spans]


def example_replies(note: str) -> list[Span]:
    """Quoted replies that the reviewer offers as one of many acceptable ones."""
    folded = fold(note)
    return [
        quote
        for quote in quotations(note)
        if len(quote.text.split()) >= 4
        and _EXAMPLE.search(folded, max(quote.start - 45, 0), quote.start)
    ]


def example_start(note: str) -> int:
    """Where the note turns to an example, whose wording must not be required."""
    found = _EXAMPLE.search(fold(note))
    return found.end() if found else len(note)


def wants_declining(note: str) -> bool:
    """Whether the note says that the application should have declined."""
    return bool(_WANTS_DECLINING.search(fold(note)))


def had_no_answer(trace: Trace) -> bool:
    """Whether it should have declined, or the very thing asked about does not exist."""
    note, asked = trace.ideal_behavior or "", stems(trace.user_prompt)
    if wants_declining(note):
        return True
    if trace.failure_mode == "wrong_reasoning":
        return False
    for found in _DOES_NOT_EXIST.finditer(fold(note)):
        missing = segment_at(note, *found.span()).text
        # If the reply brought the thing up itself, the question may well have had an answer.
        is_volunteered = bool((stems(missing) - asked - REVIEW_STEMS) & stems(trace.llm_output))
        symbols = re.findall(r"\w+_\w+|\w+\(|--\w+", f"{missing} {trace.llm_output[:200]}")
        is_volunteered = is_volunteered or any(s not in trace.user_prompt for s in symbols)
        is_about_question = stems(missing) & asked or found["absent"] is None
        if is_about_question and not is_volunteered:
            return True
    return False


def is_bare(note: str) -> bool:
    """Whether the note, if there is one, says no more than that the reply was bad."""
    return not stems(note) - REVIEW_STEMS - FOREIGN_FUNCTION_WORDS


def approved_parts(note: str) -> list[str]:
    """Clauses such as "the date is fine", which point at what was right."""
    return [
        clause
        for clause in re.split(r"[,;\n]|\. | but | then ", note[: example_start(note)])
        if _APPROVES.search(fold(clause))
    ]


def echoes(note: str, reply: str) -> list[Span]:
    """Stretches where the note repeats the reply word for word, and so gives no new answer."""
    said, noted = [word.text for word in words(reply)], words(note)
    runs = set(zip(*(said[offset:] for offset in range(_ECHO_WORDS)), strict=False))
    windows = (noted[index : index + _ECHO_WORDS] for index in range(len(noted)))
    return [
        Span("", window[0].start, window[-1].end)
        for window in windows
        if tuple(word.text for word in window) in runs
    ]


def segment_at(note: str, start: int, end: int) -> Span:
    """The stretch between punctuation marks. Notes are terse, so a comma starts a new thought."""
    breaks = [found.span() for found in _SEGMENT_BREAK.finditer(note)]
    left = max((after for _, after in breaks if after <= start), default=0)
    right = min((before for before, _ in breaks if before >= end), default=len(note))
    return Span(note[left:right], left, right)


def is_about_the_review(note: str, name: Span) -> bool:
    """Whether a name is that of a colleague, a tool or a source: "checked with Legal"."""
    folded = fold(note)
    before = _NAMES_A_COLLEAGUE.search(folded, max(name.start - 60, 0), name.start)
    return bool(before or _IS_A_SOURCE.match(folded, name.end))


def reports_the_bot(clause: str) -> bool:
    """Whether these words lead up to what the application said, not to what is right."""
    return bool(_REPORTS_THE_BOT.search(fold(clause)))
