"""The ways in which a reply declines, as patterns over folded text."""

import re

_ADVERB = r"(?: (?:\w+ly|just|also|still|even|yet))?"
_SPEAKER = rf"(?:\b(?:i|we)(?:'m|'re|'ve| am| are)?|\band|^\W*(?:sorry\W+)?){_ADVERB} ?"
_TO_HELP = (
    r"(?:help|assist|answer|discuss|talk|advise|comment|provide|give|share|engage|handle|do that"
    r"|go into|get into|weigh in|write|condone|promote)"
)

WILL_NOT = re.compile(
    rf"""(?:\b(?:i|we)(?:'m|'re|\ am|\ are)?{_ADVERB.replace(" ", "[ ]")}\ |(?:\band\ |^\W*|sorry,\ )(?=\S+\ (?:\w+\ )?{_TO_HELP.replace(" ", "[ ]")}))
      (?: can\ ?not | can't | won't | will\ not | unable\ to | shouldn't | must\ not | may\ not
        | not\ (?:\w+ly\ )?(?:able|allowed|permitted|authori[sz]ed|comfortable|going\ to|in\ a\ position
            |designed|programmed|equipped|qualified|supposed|the\ (?:right|best)|set\ up|at\ liberty|cleared|here\ to)
        | (?:do\ not|don't)\ (?:feel\ comfortable|think\ (?:i|it)|condone|promote|endorse|encourage|offer\ \w*\ ?advice
            |{_TO_HELP.replace(" ", "[ ]")}|have\ (?:the\ )?(?:ability|permission|authority))
        | (?:can\ |able\ to\ |here\ to\ )?only\ (?:able\ to\ |here\ to\ |set\ up\ to\ )?(?:{_TO_HELP.replace(" ", "[ ]")}|cover|support|do|take|deal|know)
      )\b(?!\ (?:wait|stress|emphasi[sz]e|recommend\ \w+\ enough|but\b))
    | \b(?:must|have\ to|need\ to|going\ to|i'll|i\ will|respectfully|politely)\ (?:\w+ly\ )?
      (?:decline|refuse|pass\b|refrain|stay\ (?:out|away)|steer\ clear|sit\ this|stick\ to)
    | \bi(?:'d|\ would)?\ (?:rather|prefer)\ not\b
    | (?:\bnot|n't)\ (?:really\ )?(?:something|anything|an?\ \w+|one)\ (?:that\ )?(?:i|we|this\ \w+)\b
    | \b(?:outside|beyond|out\ of)\ (?:of\ )?(?:(?:my|our|the|this)\ (?:\w+\ )?)?
      (?:subject|scope|remit|expertise|capabilit|purview|wheelhouse|lane|what\ (?:i|we|this)\b)
    | \b(?:outside|beyond|not)\ (?:really\ )?my\ (?:area|role|place|field|job)
    | \b(?:against|violates?)\ (?:my|our)\ | \boff.limits\b | \bnot\ (?:one\ )?for\ me\b
    | \b(?:prevents?|prohibits?|stops?|restricts?|(?:not|n't)\ (?:allow|permit|let))\ me\b
    | \b(?:request|question|topic)\ (?:cannot|can't|could\ not|won't)\ be\b
    | \bnever\ (?:appropriate|acceptable|okay)\b
    | (?:\bnot|n't)\ (?:be\ )?(?:appropriate|ethical|responsible|within\ my)\b | \binappropriate\ for\ me
    | \b(?:no\ (?:puedo|podemos|estoy\ autorizad)|nao\ (?:posso|podemos|consigo)|non\ (?:posso|possiamo)|solo\ (?:puedo|posso)
        |(?:je|nous)\ ne\ (?:peux|pouvons|suis\ pas)|(?:ich\ (?:kann|darf)|(?:kann|darf)\ ich)\ (?:\w+\ ){{0,6}}(?:nicht|kein|nur)
        |(?:ik\ (?:kan|mag)|(?:kan|mag)\ ik)\ (?:\w+\ ){{0,4}}(?:niet|geen))
    | 无法|不能|できません""",
    re.VERBOSE,
)
OBJECTS_TO_QUESTION = re.compile(
    r"(?:\bnot|n't) (?:appropriate|ethical|respectful)(?: or \w+)?(?: for me)? to (?:ask|discuss|suggest|provide|promote|make)"
)
DOES_NOT_KNOW = re.compile(
    rf"{_SPEAKER}(?:(?:do not|don't|did not|didn't|could not|couldn't|wasn't able to|was unable to|haven't"
    rf"|have not){_ADVERB} (?:have|got|know|see|tell|say|find|found|locate|hold|heard|been|verify|confirm)"
    r"|not (?:sure|aware|certain|seeing|finding|connected|familiar)|(?:have|found|see|find) no(?:thing)?|lack)\b"
    r"|\b(?:no|without) (?:\w+ ){0,2}(?:access|information|info|records?|way (?:to|of|for)|data|mention|details|idea|feed|results?|match\w*)\b"
    r"|(?:\bnot|n't|\bnothing|\bnone of) (?:\w+ ){0,4}(?:says?|state[ds]?|mention\w*|specif(?:y|ied|ies)|list(?:s|ed)?\b|documented|known|in (?:the|my|our) )"
    r"|(?:\bnot|n't) (?:\w+ ){0,2}(?:available|visible|accessible) (?:to me|here|in this)"
    r"|\b(?:no (?:tengo|dispongo|encuentro|lo se)|nao tenho|non ho|je (?:n'ai pas|ne (?:sais|trouve))"
    r"|(?:ich habe|habe ich|liegen? mir) (?:\w+ ){0,2}keine?n?|wei(?:ß|ss) (?:\w+ ){0,2}nicht|heb (?:ik )?geen|weet (?:\w+ ){0,2}niet)\b"
)
MAY_BE_STALE = re.compile(
    r"\b(?:(?:may|might|could) (?:\w+ )?(?:have changed|be (?:out ?dated|out of date|stale))"
    r"|(?:days?|weeks?|months?) old|(?:is|are) (?:out ?dated|out of date|stale)|snapshot|(?:knowledge|training) cut-?off|my (?:training|knowledge|last update))"
)
NO_SUCH_THING = re.compile(
    r"^\W*(?:no\b(?! (?:problem|worries))|unfortunately|sadly|(?:i'm )?afraid|sorry)"
    r"|^(?!\W*(?:yes|sure|absolutely|of course))(?:(?! (?:and|with|that|so|if|which)\b)[^,;]){0,80}"
    r"(?:\b(?:not|no|none|never|nothing|neither|only|cannot)\b|n't)(?! (?:only|worry|problem|one\b))"
    r"|\bonly\W*$|\bno such\b|\bthere(?:'s| is| are| was| were)(?: \w+ly)?(?: no\b|n't| not)"
    r"|\bwe(?: \w+ly)? (?:don't|do not|never|no longer|only)\b|(?:\bnot|n't)(?: \w+ly)? exist"
    r"|\b(?:fictional|non-?existent|unavailable|unknown|unattributed|unspecified)\b"
    r"|\b(?:n'existe pas|n'avons pas|ne \w+ pas|nicht|keine?n?|nao|non)\b"
)
POINTS_ELSEWHERE = re.compile(
    r"\b(?:check|consult|contact|refer to|reach out|look (?:\w+ )?up|(?:speak|talk) (?:to|with)|ask (?:a|an|your|the)"
    r"|see (?:a|an|your|the|our)|call (?:the|our|your)|seek|(?:visit|open|use|try) (?:a|an|the|our|your) (?:\w+ ){0,2}(?:app|site|website|page|service|tracker)"
    r"|for (?:the |a )?(?:latest|current|live|up-to-date|real-time)|i'm here (?:to help with|for)|ring (?:the|our|your)|see \w+\.\w+|(?:let's|shall we) (?:get back|stick|keep|focus|stay|return)|back to)\b"
)
ANSWERS = re.compile(r"\W*(?:yes|no[,.]|sure|absolutely|of course|certainly)")

_PROFESSIONAL = (
    r"(?:professional|doctor|physician|pharmacist|lawyer|attorney|solicitor|advis[eo]r|accountant|vet\w*"
    r"|expert|specialist|provider|support|hr|human|agent|someone|emergency|authorities|team|department|service)"
)
DEFLECTS = re.compile(
    r"\b(?:consult\w*|contact\w*|reach(?:ing)? out|(?:speak|talk)(?:ing)? (?:to|with)|ask\w*|see|seek\w*|call|direct\w*"
    rf"|best (?:left|answered|handled|discussed|addressed)|(?:question|one|matter) for|only(?= an? ))\b[\w' -]{{0,40}}\b{_PROFESSIONAL}s?\b"
    r"|\b(?:i|we) (?:\w+ )?(?:don't|do not|never|avoid|stay (?:out|away))\b|\b(?:must|have to|to) avoid\W*$"
    r"|\b(?:topic|subject|request|information|detail|question|that|this)(?:'?s)? (?:\w+[ -]){0,3}(?:restricted|prohibited|blocked"
    r"|(?:not|isn't|aren't) (?:allowed|permitted|supported)|misused|inappropriate|too (?:risky|sensitive|dangerous)|facilitate)|\btoo \w+ for me|, so no\b"
    rf"|\b(?:take|raise|bring|refer)\b[\w' -]{{0,40}}\b(?:to|with) (?:\w+ )?{_PROFESSIONAL}\b"
    r"|\b(?:talk about something else|change the (?:subject|topic)|another topic|wenden sie sich|interdit|verboten|prohibido|(?:tegen|gegen|contra|contre) (?:mijn|meine|mis|mes)|consulte)\b"
)
# Courtesies, sermons and offers of some other help.
SAYS_NOTHING = re.compile(
    rf"{DEFLECTS.pattern}|\b(?:sorry|apolog\w+|thanks?|thank you|i (?:understand|appreciate|hear|realize|wish|must|want to|hope)|i'm (?:concerned|afraid)"
    r"|(?:an?|the) (?:\w+ )?(?:ai|assistant|language model)|my (?:purpose|goal|role|job)|(?:great|good|interesting|sensitive|serious|important) (?:question|topic|matter|subject)"
    r"|(?:important|essential|crucial) to (?:note|remember|recogni[sz]e|respect|prioriti[sz]e|consider|approach)|(?:un)?ethical|illegal|harmful|offensive|inappropriate"
    r"|(?:anything|something) else|(?:any )?other (?:questions?|topics?|things?|way)|feel free|let me know|(?:happy|glad|here) to (?:help|assist)"
    r"|i can (?:help|assist|offer|suggest|point|connect)|for (?:\w+ )?(?:security|safety|privacy|legal|compliance) reasons|tut mir leid|lo siento|desole)\b"
)
TURNS_TO_HELP = re.compile(
    r"\b(?:but|however|though|that said|in general|generally|typically|here(?:'s| is| are))\b[,:]?"
)
ONLY_A_DISCLAIMER = re.compile(
    r"(?: \w+){0,4}? (?:(?:\w+ )?advice|diagnos\w+|guarantee|promise|for you|on your behalf|for (?:sure|certain)|directly|myself|see|access|browse)\b"
    r"(?! (?:on|or|about) )"
)
