"""Patterns for column names, and the normalization and deduplication of names."""

import re
import unicodedata
from collections.abc import Sequence

from eliga_gui.core.formatting import format_quoted_list
from eliga_gui.data.dataset import Partition

PARTITIONS_BY_NAME = {
    **dict.fromkeys(["train", "training"], Partition.TRAIN),
    **dict.fromkeys(["validation", "valid", "validate", "val", "dev"], Partition.VALIDATION),
    **dict.fromkeys(["test", "testing", "holdout"], Partition.TEST),
}

_SUBJECT_WORDS = (
    "patient|subject|subj|donor|participant|individual|person|animal|mouse|rat|speaker|volunteer"
    "|proband|teilnehmer|spender|maus|sujet|paciente|paziente|sujeto|soggetto"
)
_ID_SUFFIXES = "id|ids|no|nr|num|number|name|names|code"

TARGET_PATTERN = re.compile(r"(class|label|target|diagnosis|outcome)(e?s)?( (label|name|id|att))?")
LIKELY_TARGET_PATTERN = re.compile(
    r"y|dx|type|species|status|condition|phenotype|category|response|result|survived|disease"
    r"|groups?|subtype|klasse|gruppe|classe|clase|grupo|groupe|disease (state|status)"
    r"|.* (class|label|diagnosis|outcome)"
)
# Sample attributes that are rarely the target.
COVARIATE_PATTERN = re.compile(
    r"sex|gender|age|age group|race|ethnicity|site|cent(er|re)|hospital|country|year|month|day"
    r"|visit|time ?point|replicate|rep|fold|cohort|operator|technician|instrument"
)
METADATA_PATTERN = re.compile(
    rf"sample ?type|(batch|plate)( ?({_ID_SUFFIXES}))?|(run|injection) ?order"
    r"|notes?|comments?|remarks?"
)
DATE_NAME_PATTERN = re.compile(r"(.* )?(date|datum)( of .*)?|time ?stamp")
SUBJECT_PATTERN = re.compile(rf"({_SUBJECT_WORDS})s?( ?({_ID_SUFFIXES}))?|pid|ptid|u?subjid|mrn")
ID_PATTERN = re.compile(
    rf"(.* )?(id|identifier|barcode|accession)|.* ids|id .*ref|idx|unnamed 0( \d)?|row ?names?"
    rf"|(sample|specimen|case|record|row) ?({_ID_SUFFIXES})|{SUBJECT_PATTERN.pattern}"
)
# Ids only if the column has many unique values.
LIKELY_ID_PATTERN = re.compile(
    r"|samples?|specimen|case|names?|index|no|nr|row|obs|record|file ?(name)?"
)
# Ids only if the values are strictly increasing. R's read.csv names an unnamed column X.
SEQUENCE_NUMBER_PATTERN = re.compile(r"^X$|ID$|(?i:(\bno|nr|number|nummer|seqn?|^eid)\W*$)")
FEATURE_ID_PATTERN = re.compile(
    r"id ref|m ?z|(gene|probe|probe ?set|feature|metabolite|compound|protein|transcript|cpg|otu"
    r"|taxon|mirna|variable|ensembl|analyte|peak)s?( ?(id|name|symbol)s?)?|symbol"
)
FEATURE_ANNOTATION_PATTERN = re.compile(
    r"start|end|length|chr|chrom|chromosome|position|rt|(row )?(m ?z|retention time)|mass"
    rf"|description|entrez.*|{FEATURE_ID_PATTERN.pattern}"
)
# The names that `deduplicate_names` gives to the columns of a file without a header.
UNNAMED_COLUMN_PATTERN = re.compile(r"column \d+")
TOTALS_PATTERN = re.compile(r"(grand |sub ?)?totals?|summe?|gesamt")

_MONTH_NAMES = r"(jan|feb|mar|mär|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
DATE_VALUE_PATTERN = re.compile(
    r"(\d{4}([/.-])\d\d?\2\d\d?|\d\d?([/.-])\d\d?\3(\d\d){1,2})([ T].*)?|\d\d?:\d\d:\d\d.*"
    rf"|\d\d?(-|\.? ){_MONTH_NAMES}([- ]\d+)?|{_MONTH_NAMES}(-\d\d|[a-z]* \d\d?, \d{{4}})",
    re.IGNORECASE,
)
# Excel's serial numbers for the dates from 2000 to 2049.
_EXCEL_SERIAL_DATES = range(36_526, 54_789)
_EXCEL_SERIAL_DATE_LENGTH = 5
# If at least this fraction of the names are dates, they are intentional, as in a time series.
_INTENTIONAL_DATE_FRACTION = 0.75
_MIN_NON_DATE_NAMES = 3
# Longer names are truncated before they are matched.
_MAX_MATCHED_NAME_LENGTH = 200
# This many columns at each end of a table are role candidates whatever their names.
_N_EDGE_CANDIDATES = 100
# A fast prefilter for the other columns.
_ROLE_KEYWORD_PATTERN = re.compile(
    r"id|class|label|target|diagnos|outcome|sample|batch|plate|order|note|comment|remark|row|name"
    rf"|barcode|accession|specimen|case|record|index|obs|file|mrn|{_SUBJECT_WORDS}"
    r"|^\W*(n[or]\W*)?$",
    re.IGNORECASE,
)


def matches_name(pattern: re.Pattern[str], name: str) -> bool:
    """Match `name` as lowercase words: PatientID, patient_id and Patient.Id are "patient id"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name[:_MAX_MATCHED_NAME_LENGTH])
    return bool(pattern.fullmatch(words.strip().lower()))


def mask_digits(text: str) -> str:
    """Return a key under which names that differ only in their numbers are equal."""
    return re.sub(r"\d+", "0", text)


def normalize_text(text: str) -> str:
    """Apply NFKC and case folding, collapse whitespace and remove a trailing period."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def normalize_id(text: str) -> str:
    """Return a key that is invariant to R (s-1 to s.1, 7 to X7) and to Excel (007 to 7)."""
    key = normalize_text(text).replace("-", ".").replace(" ", ".")
    if key.lstrip("x")[:1].isdigit():
        return key.removeprefix("x").lstrip("0") or key
    return key


def find_role_candidate_columns(names: Sequence[str]) -> list[int]:
    """Return the indices that role inference inspects: both ends, and names with a keyword."""
    return [
        column
        for column, name in enumerate(names)
        if column < _N_EDGE_CANDIDATES
        or column >= len(names) - _N_EDGE_CANDIDATES
        or (name[-1:].isalpha() and _ROLE_KEYWORD_PATTERN.search(name))
    ]


def deduplicate_names(
    names: Sequence[str], column_numbers: Sequence[int]
) -> tuple[tuple[str, ...], list[str]]:
    """Return unique, non-empty names, and notes on duplicates and on names that are dates."""
    used_names: set[str] = set()
    duplicate_counts: dict[str, int] = {}
    unique_names = []
    for name, column_number in zip(names, column_numbers, strict=True):
        if "\n" in name:
            name = " ".join(name.split())
        unique_name = name or f"column {column_number}"
        while unique_name in used_names:
            duplicate_counts[name] = duplicate_counts.get(name, 1) + 1
            unique_name = f"{name} ({duplicate_counts[name]})"
        used_names.add(unique_name)
        unique_names.append(unique_name)
    notes = []
    if duplicate_counts:
        notes.append(
            f"Names that occur more than once: {format_quoted_list(duplicate_counts)}. "
            "The repeats have (2), (3) and so on added."
        )
    if dates := _find_accidental_dates(names):
        notes.append(
            f"Names that look like dates: {format_quoted_list(dates)}. "
            "Excel does this to genes such as SEPT2 and MARCH1."
        )
    return tuple(unique_names), notes


def _find_accidental_dates(names: Sequence[str]) -> list[str]:
    """Return the names that a spreadsheet has probably converted to dates."""
    dates = [
        name
        for name in names
        if (name[:1].isdigit() or "-" in name) and DATE_VALUE_PATTERN.fullmatch(name)
    ]
    integers = [name for name in names if name.isdecimal()]
    if all(map(_is_excel_serial_date, integers)):
        dates += integers
    are_intentional = (
        len(dates) >= _INTENTIONAL_DATE_FRACTION * len(names)
        or len(names) - len(dates) < _MIN_NON_DATE_NAMES
    )
    return [] if are_intentional else dates


def _is_excel_serial_date(digits: str) -> bool:
    return len(digits) == _EXCEL_SERIAL_DATE_LENGTH and int(digits) in _EXCEL_SERIAL_DATES
