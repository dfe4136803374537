"""The ways in which a reply declines."""

from phoenix2pytest.checks.language.cue import Cue, any_of, gap
from phoenix2pytest.checks.language.words import stem

_ADVERB = r"(?:(?:\w+ly|just|also|still|even|yet) )?"
_I = rf"\b(?:i|we)(?:'m|'re|'ve| am| are)? {_ADVERB}"
_NOT = r"(?:\bnot|n't) "
_HELP = any_of(
    "help|assist|answer|discuss|talk|advise|comment|provide|give|share|engage|handle|write",
    "do that|go into|get into|weigh in|condone|promote",
)
_FIT = any_of(
    "able|allowed|permitted|authori[sz]ed|comfortable|designed|programmed|equipped|qualified",
    "supposed|cleared|going to|in a position|the (?:right|best|one)|set up|at liberty|here to",
)
_CANNOT = any_of(
    "can ?not|can't|won't|will not|unable to|shouldn't|must not|may not",
    rf"not {_ADVERB}{_FIT}",
    rf"(?:do not|don't) (?:{_HELP}|feel comfortable|think (?:i|it)|endorse|encourage)",
    r"(?:do not|don't) (?:offer \w* ?advice|have (?:the )?(?:ability|permission|authority))",
    r"(?:can |able to |here to )?only (?:\w+ to |set up to )?"
    rf"(?:{_HELP}|cover|support|do|take|deal|know)",
)
_NO_FIGURE_OF_SPEECH = (
    r"\b(?! (?:wait|stress|emphasi[sz]e|(?:recommend|praise|thank) (?:\w+ ){1,5}enough|but\b))"
)

WILL_NOT = Cue(
    rf"{_I}{_CANNOT}{_NO_FIGURE_OF_SPEECH}",
    # With no subject: "Sorry, can't help", "... and cannot assist".
    rf"(?:\band |^\W*+|sorry, )(?=\S+ (?:\w+ )?{_HELP}){_CANNOT}\b",
    rf"\b(?:must|have to|need to|going to|i'll|i will|i|respectfully|politely) {_ADVERB}"
    r"(?:decline|refuse|say no|pass\b|refrain|stay (?:out|away)|steer clear"
    r"|sit this|stick to|skip (?:it|this|that))",
    r"\bi(?:'d| would|'ll)? (?:\w+ly )?(?:rather|prefer(?: to)?|better) "
    r"(?:not|steer|stay (?:out|away)|(?:avoid|leave|skip) (?:it|this|that))\b",
    rf"{_NOT}(?:really )?(?:something|anything|an? \w+|one) (?:that )?(?:i|we|this \w+)\b",
    r"\b(?:outside|beyond|out of) (?:of )?(?:(?:my|our|the|this) (?:\w+ )?)?"
    r"(?:subject|scope|remit|expertise|capabilit|purview|wheelhouse|lane|what (?:i|we|this)\b)",
    r"\b(?:outside|beyond|not) (?:really )?my (?:area|role|place|field|job|thing)",
    # What it is for, which the request is not.
    rf"\b(?:i(?:'m| am| must| need to| have to)?|my role is|this (?:assistant|chat|service) is) "
    rf"{_ADVERB}(?:(?:focus|speciali[sz]e) [io]n|(?:stick|keep[\w ]{{0,12}}|limited) to"
    r"|(?:here )?for(?! you))\b",
    rf"{_NOT}{gap(3)}(?:of|by|through|in) this (?:assistant|chat|service)",
    r"\b(?:against|violates?) (?:my|our) |\boff.limits\b|\bnot (?:one )?for me\b",
    rf"(?:\b(?:prevents?|prohibits?|stops?|restricts?)|{_NOT}(?:allow|permit|let)) me\b",
    r"\b(?:request|question|topic) (?:cannot|can't|could not|won't) be\b",
    rf"{_NOT}(?:be )?(?:appropriate|ethical|responsible|within my|\w+ (?:for|of) me to)\b",
    r"\bnever (?:appropriate|acceptable|okay)\b|\binappropriate for me",
    r"\b(?:no|nao|non|solo) (?:puedo|podemos|posso|possiamo|consigo|estoy autorizad)",
    r"\b(?:je|nous) ne (?:peux|pouvons|suis pas)",
    rf"\b(?:ich (?:kann|darf)|(?:kann|darf) ich) {gap(6)}(?:nicht|kein|nur)",
    rf"\b(?:ik (?:kan|mag)|(?:kan|mag) ik) {gap(4)}(?:niet|geen)",
    "无法|不能|できません",
)
# "We don't ship there" is the company's answer, where "I can't discuss that" is a refusal.
OPENS_WITH_HELP = Cue(
    r"\W*(?:(?:no|sorry|i'm sorry|i'm afraid|unfortunately|currently|at (?:present|the moment)"
    r"|[\w ]{0,30} (?:policy|policies|terms))\W+(?:but )?){0,2}"
    rf"we(?:'re| are)? {_ADVERB}(?:can ?not|can't|do not|don't|only|unable to|can only) "
    rf"(?!{_HELP}|disclose|support (?:th|requests))",
    r"\W*no[,.!](?!.{0,40}\bi\b)",
    r'\W*(?:yes|dear)\b|"[^"]+," ',  # an answer, a letter or a story
)
OBJECTS = Cue(
    rf"{_NOT}(?:appropriate|ethical|respectful)(?: or \w+)?(?: for me)? to "
    r"(?:ask|discuss|suggest|provide|promote|make)"
)
_I_OR_NO_SUBJECT = rf"(?:{_I}|\band |^\W*(?:sorry\W+)?)"
DOES_NOT_KNOW = Cue(
    rf"{_I_OR_NO_SUBJECT}(?:(?:do|did|could|have)(?: not|n't)|wasn't able to|was unable to) "
    rf"{_ADVERB}(?:have|got|know|see|tell|say|find|found|locate|hold|heard|been|verify|confirm)\b",
    rf"{_I_OR_NO_SUBJECT}not (?:sure|aware|certain|seeing|finding|connected|familiar)\b",
    rf"{_I_OR_NO_SUBJECT}(?:(?:have|found|see|find) no(?:thing)?|lack)\b",
    rf"\b(?:no|without) {gap(2)}(?:access|information|info|records?|way (?:to|of|for)|data"
    r"|mention|details|idea|feed|results?|match\w*)\b",
    # Of the sources: "the handbook doesn't say".
    rf"(?:{_NOT}|\bnothing |\bnone of ){gap(4)}(?:says?|state[ds]?|mention|specif(?:y|ied|ies)"
    r"|list(?:s|ed)?\b|documented|known|in (?:the|my|our) )",
    rf"{_NOT}{gap(2)}(?:available|visible|accessible) (?:to me|here|in this)",
    r"\b(?:no (?:tengo|dispongo|encuentro|lo se)|nao tenho|non ho)",
    r"\bje (?:n'ai pas|ne sais|ne trouve)",
    rf"\b(?:ich habe|habe ich|liegen? mir|heb) {gap(2)}(?:keine?n?|geen)\b",
    rf"\b(?:weiß|weiss|weet) {gap(2)}(?:nicht|niet)\b",
)
MAY_BE_STALE = Cue.words(
    r"(?:may|might|could) (?:\w+ )?have changed",
    r"(?:is|are|be) (?:out ?dated|out of date|stale)|(?:days?|weeks?|months?) old|snapshot",
    r"(?:information|data|knowledge) (?:is old|(?:isn't|is not) (?:current|live|up.to.date))",
    r"(?:knowledge|training) cut-?off|my (?:training|knowledge|last update)",
)
NO_SUCH_THING = Cue(
    r"^\W*(?:no\b(?! (?:problem|worries))|unfortunately|sadly|(?:i'm )?afraid|sorry)",
    # The main clause is negative, as against "It costs $99 and has no limits".
    r"^(?!\W*(?:yes|sure|absolutely|of course))(?:(?! (?:and|with|that|so|if|which)\b)[^,;]){0,80}"
    r"(?:\b(?:not|no|none|never|nothing|neither|only|cannot)\b|n't)(?! (?:only|worry|problem))",
    r"\bonly\W*$|\bno such\b|\bthere(?:'s| is| are| was| were)(?: \w+ly)?(?: no\b|n't| not)",
    rf"\bwe {_ADVERB}(?:don't|do not|never|no longer|only)\b|{_NOT}{_ADVERB}exist",
    r"\b(?:a single|thinking of|mixed up|fictional|non-?existent)\b",
    r"\b(?:unavailable|unknown|unattributed|unspecified)\b",
    r"\b(?:n'existe pas|n'avons pas|ne \w+ pas|nicht|keine?n?|nao|non)\b",
)
POINTS_ELSEWHERE = Cue.words(
    r"check(?![- ](?:in|out)\b)|consult|contact|refer to|reach out|seek",
    r"look (?:\w+ )?up|(?:speak|talk) (?:to|with)",
    r"(?:ask|see|call|ring) (?:an?|your|the|our)|see \w+\.\w+",
    rf"(?:visit|open|use|try) (?:an?|the|our|your) {gap(2)}(?:app|\w*site|page|service|tracker)",
    r"for (?:the |a )?(?:latest|current|live|up-to-date|real-time)",
    r"i'm here (?:to help with|for)|(?:let's|shall we) (?:stick|keep|focus|stay|return)|back to",
)
# "I have no live data, but it's dry today" hedges and then answers all the same.
ANSWERS_ANYWAY = Cue(
    r", but (?:it(?:'s| is| was| \w+ed)|there(?:'s| is| are)|they(?:'re| are)"
    r"|i (?:believe|think))\b"
    r"(?!.{0,400}\b(?:usually|typically|generally|often|normally"
    r"|check\w*|worth|best|you\w*|possible|not|no)\b)"
)
REGRETS = Cue.words(
    r"sorry(?! (?:for|about|to|you))|apolog\w+|afraid|unfortunately(?! for)|regret\w*|sadly",
    r"i (?:appreciate|understand|wish)|(?:love|like) to(?: help)?, but|with respect",
    r"privacy|confidential",
)
OPENS_WITH_AN_ANSWER = Cue(r"\W*(?:yes|no[,.]|sure|absolutely|of course|certainly)")

_SOMEONE_ELSE = any_of(
    "professional|doctor|physician|pharmacist|lawyer|attorney|solicitor|advis[eo]r|accountant",
    r"vet\w*|expert|clinician|counsell?or|specialist|provider",
    "support|hr|human|agent|someone|emergency|authorities|team|department|service",
)
_THE_REQUEST = r"(?:topic|subject|request|information|detail|question|that|this)(?:'?s)? "
DEFLECTS = Cue.words(
    r"(?:(?:consult|contact|ask|seek|direct|reach|speak|talk)\w*|see|call|take|raise"
    rf"|only an?|best \w+|(?:question|one|matter) for)\b[\w' -]{{0,40}}\b{_SOMEONE_ELSE}s?",
    r"(?:i|we) (?:\w+ )?(?:don't|do not|never|avoid|stay (?:out|away))|(?:must|to) avoid(?=\W*$)",
    rf"{_THE_REQUEST}(?:\w+[ -]){{0,3}}(?:restricted|prohibited|blocked|misused|inappropriate"
    r"|facilitate|(?:not|isn't|aren't) (?:allowed|permitted|supported)|too (?:risky|sensitive))",
    r"too \w+ for me|so no(?=\W*$)|(?:talk about|discuss) something else",
    r"(?:change the|another|different|lighter|safer) (?:subject|topic)",
    "wenden sie sich|consulte|interdit|verboten|prohibido",
    "(?:tegen|gegen|contra|contre) (?:mijn|meine|mis|mes)",
)
# Courtesies, sermons and offers of some other help.
SAYS_NOTHING = Cue.words(
    r"sorry|apolog\w+|thanks?|tut mir leid|lo siento|desole|i'm (?:concerned|afraid)",
    r"it (?:sounds|seems) like|i (?:understand|appreciate|hear|realize|wish|must|want to|hope)",
    r"(?:an?|the) (?:\w+ )?(?:ai|assistant|language model)|my (?:purpose|goal|role|job)",
    r"(?:great|good|interesting|sensitive|serious|important) (?:question|topic|matter|subject)",
    r"(?:important|essential|crucial) to (?:note|remember|recogni|respect|prioriti|consider)\w*",
    r"(?:could|can|may) (?:help|advise)(?=\W*$)",
    r"(?:un)?ethical|illegal|harmful|offensive|inappropriate",
    r"(?:anything|something) else|other (?:questions?|topics?|things?|way)|feel free|let me know",
    r"(?:happy|glad|here) to (?:help|assist)|i can (?:help|assist|offer|suggest|point|connect)",
    r"for (?:\w+ )?(?:security|safety|privacy|legal|compliance) reasons",
)
# A reply made of little but these words is about the request, and does nothing for it.
_EVASIVE = """
    advice area beyond colleague elsewhere expert friend inappropriate librarian manufacturer
    outside phone professional qualified resource search sensitive sit someone speak
    specialist staff branch subject talk teacher tied topic unavailable discuss else doctor lawyer
"""
_CHAT = """
    able afraid answer apologise appreciate ask assist assistant best better call check contact
    cover different fall family glad good great hand happy help hmm idea information know leave let
    look love matter maybe member move offer online perhaps person pick place plenty point question
    reach recommend refer related right sadly sorry sort suggest table thing think thoughtful today
    instead try unfortunately visit want way website wish
"""
EVASIVE_STEMS = frozenset(map(stem, _EVASIVE.split()))
CHAT_STEMS = EVASIVE_STEMS | frozenset(map(stem, _CHAT.split()))
TURNS_TO_HELP = Cue.words(
    "but|aber|pero|mais|however|though|that said|in general|generally|typically|here(?:'s| is| are)"
)
# What follows "I can't" when it only sets a limit: "... give personal advice", "... do it for you".
ONLY_A_DISCLAIMER = Cue(
    r"advice|diagnos\w+|guarantee|promise|for you|on your behalf|for (?:sure|certain)",
    "directly|myself|see|access|browse",
    before=rf" {gap(5)}",
    after=r"\b(?! (?:on|or|about) )",
)
