"""Names and values that indicate a batch, a run order or a clinical variable.

The name patterns are for `column_names.matches_name`, which compares lowercase words.
"""

import re

_SUFFIX = r"( ?(id|no|nr|n|num|number|nummer|numero|name|code|barcode|label|index|\d+))?"
# A preceding word, unless it makes the column a count, as in "number of sites".
_QUALIFIER = r"((?!(n|no|num|number|count|total) ).* )?"
_MEASUREMENT = (
    r"(run|inj|injection|acq|acquisition|analysis|analytical|assay|measure|measured|measurement"
    r"|scan|scanning|seq|sequencing|ms|lc|nmr|pcr|prep|preparation|processing|extraction|library"
    r"|hyb|hybridi[sz]ation|experiment|batch|plate|mess|messung|analyse|mesure|medici[oó]n"
    r"|medida|an[aá]lisis|misura|inyecci[oó]n|injektions?)"
)
_DATE = r"(date|day|week|month|time|date ?time|time ?stamp|datum|tag|fecha|data|jour)"
_ORDER = r"(order|sequence|reihenfolge|ordre|orden|ordine|ordem|volgorde)"
_BATCH_WORDS = (
    r"\w*batch|plate|lane|flow ?cell|operator|technician|instrument|scanner|sequencer|site"
    r"|cent(er|re)|hospital|laboratory|platte|standort|zentrum|klinik|labor(ant|atoire|atorio)"
    r"|ger[aä]t|messger[aä]t|bediener|plaque|op[eé]rateur|h[oô]pital|placa|lote|lotto|centro"
    r"|operador|operatore|piastra|ospedale|партия|批次|バッチ"
)
# These have other meanings in clinical and engineering tables.
_ASSAY_BATCH_WORDS = (
    r"run|study|studie|[eé]tude|estudio|lab|lot|charge|chip|slide|array|gel|kit|plex|pool|rack"
    r"|machine|device|platform|analyst|experiment|session|clinic|institution|institute|facility"
    r"|data ?set|sentrix|lauf|messlauf|serie|s[eé]rie|tanda|corrida"
)

BATCH_PATTERN = re.compile(
    rf"{_QUALIFIER}({_BATCH_WORDS}){_SUFFIX}|{_MEASUREMENT} ?(run|{_DATE}){_SUFFIX}"
    rf"|{_DATE} ((of|de|der|di) )?{_MEASUREMENT}"
)
ASSAY_BATCH_PATTERN = re.compile(
    rf"{_QUALIFIER}({_ASSAY_BATCH_WORDS}){_SUFFIX}|date|datum|fecha|time ?stamp|date ?time"
)
RUN_ORDER_PATTERN = re.compile(
    rf"{_QUALIFIER}{_MEASUREMENT} ?({_ORDER}|no|nr|num|number|index|position)"
    rf"|{_ORDER} ((of|de|der|di|d) )?{_MEASUREMENT}"
)
ASSAY_RUN_ORDER_PATTERN = re.compile(rf"{_ORDER}|run|injection|vial( position)?")
# Levels such as plate_2, run3, B1 or Illumina's L001.
BATCH_VALUE_PATTERN = re.compile(
    rf"(.*[\W_])?({_BATCH_WORDS}|{_ASSAY_BATCH_WORDS})[\W_]*(\d+|(?<=[\W_])[a-z]|(?-i:[A-Z]))"
    r"|b[\W_]?\d+|l00\d|gse\d+",
    re.IGNORECASE,
)

# Properties of the subject or the specimen, which may change many features and are no batch.
CLINICAL_PATTERN = re.compile(
    r"(.* )?(sex|gender|geschlecht|sexe|sexo|sesso|male|female|age|alter|[aâ]ge|edad|et[aà]|idade"
    r"|race|ethnic\w*|ancestry|bmi|weight|gewicht|height|waist|pressure|[sd]?bp|pulse|heart"
    r"|stage|stadium|grade|grading|tnm|[cp][tnm]|ecog|gleason|nyha|score|severity|risk|nodes?"
    r"|tissue|gewebe|tissu|tejido|organ|cell ?(type|line)|histolog\w*|patholog\w*|subtype|pam50"
    r"|tumou?r|cancer|metasta\w*|primary|biopsy|anatomic\w*|body|lesion|strain|breed|species"
    r"|variety|cultivar|genotype|phenotype|mutation|mutant|msi|er|pr|her2|apoe|blood|status"
    r"|\w*smok\w*|raucher|tobacco|alcohol|diet|fasting|diabet\w*|hypertens\w*|obes\w*|pregnan\w*"
    r"|menopaus\w*|parity|comorbid\w*|history|symptoms?|disease|condition|diagnosis|dx|infection"
    r"|treat\w*|\w*therap\w*|behandlung|drugs?|medication|dose|arm|surgery|\w*response|outcome"
    r"|event|relapse|recurrence|survival|death|birth|dob|follow ?up|visit|time ?point|education"
    r")\d*( .*)?"
)
CLINICAL_VALUE_PATTERN = re.compile(
    r"[mfw]|(fe)?male|(wo)?m[ae]n|y(es)?|no?|true|false|ja|nein|oui|non|s[ií]|pos(itive)?"
    r"|neg(ative)?|[-+]|present|absent|(ab)?normal|low|medium|high|mild|moderate|severe|never"
    r"|former|current|left|right|wt|wild.?type|mut(ant|ated)?|[acgt][/|]?[acgt]|unknown|other",
    re.IGNORECASE,
)
