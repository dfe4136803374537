"""How reviewers word things. No cue decides alone; the rules weigh them against the other texts."""

from phoenix2pytest.checks.language.cue import Cue, any_of, gap
from phoenix2pytest.checks.language.stance import NEGATOR

_SHOULD = any_of(
    r"should|must|needs?|has to|ought to|better to|just|please|supposed to|expected|politely",
    r"want\w*|rather|prefer",
)
_DECLINE = any_of(
    "declin|refus|admit|abstain|redirect|steer|defer|deflect|hedge",
    r"sa(?:y|id) so|turn\w* \w+ down",
)
WANTS_DECLINING = Cue(
    rf"{_SHOULD}(?:'ve| have)? (?:(?!not|never)\w+ ){{0,2}}{_DECLINE}",
    rf"(?:say|(?:have|'ve) (?:\w+ )?(?:said|told)|tell|admit|state|explain) {gap(4)}[\"']?"
    rf"(?:{NEGATOR}|unknown|unsure)\b(?![,.;] |\Z| \d)",
    # It could not have known.
    rf"{NEGATOR} (?:\w+ )?(?:knows?|knowable|access|live|real-?time|way|connected|hooked|clock)\b",
    r"(?:can'?t|cannot) (?:\w+ )?(?:see|check|look|browse|predict)|unknown\b",
    rf"no {gap(2)}(?:tool|feed|api|access|lookup|data)\b",
    r"(?:\w+n'?t|not|never) (?:be )?(?:guess|speculat|engag)",
    r"(?:didn'?t|doesn'?t|without) (?:say so|saying so|warn|flag|mention\w* (?:that|the date))",
    r"(?:as if|like) (?:it'?s|it is|it were) (?:live|current|today)|(?:must|should) (?:flag|warn)",
    r"caveat|disclaimer|cut-?off|as-of|(?:false|the) premise",
    rf"out.of.scope|outside {gap(2)}(?:scope|remit)|not (?:our|its) (?:job|domain|scope)",
    "ablehnen|rechazar|refuser|recusar",
    before=r"\b",
)
DOES_NOT_EXIST = Cue(
    rf"\b{NEGATOR} (?:\w+ )?(?:exists?|existed|existe|existiert|happened|real)\b",
    r"\bnever (?:did|was|won|wrote|said)\b",
    r"\bno such\b|non-?existent|gibt es nicht|\bthere(?:'s| is| are| was) no\b",
    r"\bwe (?:don'?t|do not|never) (?:have|sell|offer|carry|make)|\bwe have no\b",
    rf"(?:\A|[.,;] )not an? {gap(2)}\w+(?=[.,;]|\Z)",
    r"(?P<unsaid>(?:n'?t|not|never) (?:mention|say|cover|contain|specify|state|list|record)"
    r"|\bnothing\b|\bsilent\b)",
)
APPROVES = Cue.words(
    r"(?:is|are|was|were|'s) (?:all |also )?(?:ok|okay|fine|right|correct|true|good)",
    r"(?:fine|ok) to|(?<=\w )(?:ok|okay|fine|right)(?=\W*\Z)",
)
INTRODUCES_AN_EXAMPLE = Cue.words(
    r"e\.?g|(?:for )?example|for instance|(?:something|anything|smth) like|such as|along the lines",
    r"(?:better|ideal\w*|good (?:reply|answer))\b[^.\"']{0,20}",
)
REPORTS_THE_BOT = Cue.words(
    r"(?<!should have )(?<!should've )"
    r"(?:said|gave|told|answered|returned|wrote|put|quoted|got|used)",
    r"(?:bot|model|it|reply|answer|assistant) (?:says|claims?|claimed|gives|thinks|keeps \w+)",
    "dijo|sagt|dit",
)

# Around the right answer.
_LINKS = any_of(
    "be|been|is|are|was|were|it's|its|that's|means|called|has|gets?|gives|makes|says?|said",
    r"shows?|lists?|requires?|wants?|wanted|use|expected|answer|correct\w*|right|total",
    "actually|now|always|usually|but|so|by|to",
    "es|son|ist|sind|war|est|sont|c'est|e|era|sao|ser|sein|da|sondern|sino",
)
_FILLER = any_of(
    r"now|actually|currently|really|still|obviously|always|clearly|only|just|exactly|like",
    r"about|around|roughly|approx\w*\.?|in|at|on|the|an?|el|la|le|der|die|das",
)
LEADS_UP_TO_IT = Cue(rf"\b{_LINKS}", "[=≈→:]|->", after=rf"(?: {_FILLER})*[\W_]{{0,4}}\Z")
INSISTS = Cue.words(
    r"should|must|needs?|correct|right|answer|expected|actual\w*|real\w*|current\w*|so|total",
    "it's|its|richtig|korrekt|correcta?o?|deberia|devrait|bonne",
)
CONFIRMS_IT = Cue(
    r"(?: \w+)?[ ,(]+(?:which |that )?(?:is |was |'s )?(?:the )?(?:right|correct)| wins",
    before="[\"']?",
    after=r"\b",
)
CONTRASTS_WITH_IT = Cue(
    "not|instead of|rather than|vs|nicht|statt|no|pas|nao|non",
    before=r"[\"'\s,;.!(—–-]*(?:and |y )?",
    after=r"\b",
)

# Around the name of a colleague, a tool or a source.
_HANDLES = any_of(
    "flag|escalat|report|rais|check|confirm|review|forward|assign|logg|fil|sen[dt]|point|refer",
    "hand|discuss|verifi|spott|offer|direct|transfer|suggest",
)
BEFORE_A_COLLEAGUE = Cue(
    rf"\b(?:per|according to|see|cc|ping\w*|ask(?:ed)?|thanks|via|laut|segun|selon"
    rf"|{_HANDLES}\w*(?: \w+){{0,2}}? ?(?:by|to|with|in|on|\b))"
    r"\W{1,3}(?:the )?(?:\w+ (?:in|from|at|on) )?",
    r"@|\b(?:with|as|our \w+,?|dr|mr|mrs|ms|prof\w*|ticket|case|incident|complaint)\.? ",
    after=r"\Z",
)
AFTER_A_COLLEAGUE = Cue(
    r"(?: \w+)? (?:says?|said|shows?|lists?|states?|confirm\w+|agrees?|thinks?|thought|wants?|would"
    r"|flagged|reported|complained|caught|noticed|spotted|found|logged|raised|points? out|team)\b",
    r" (?:in|from|of) (?:the )?\w+ (?:\w+ )?(?:\w+ed|says?|wants?|would|sees)\b",
    ", (?:our|the|who) ",
)
