"""Names that indicate what a column of an export is. The patterns apply to `make_key`'s result."""

import re
from collections.abc import Sequence

_MAX_KEY_LENGTH = 200
_NON_ALPHANUMERIC_PATTERN = re.compile(r"[\W_]+")
_ID_SUFFIX = r"s?(ids?|names?|symbols?|no|number|code|cd|groups?|accessions?)?"

# The extension of an instrument's or an aligner's file, at the end of a word.
FILE_EXTENSION_PATTERN = re.compile(
    r"\.(raw|mzml|mzxml|mzdata|wiff2?|cdf|lcd|htrms|dia|bam|sam|cram|fastq|fq|cel|idat|rcc"
    r"|fcs|d(?=$|[ :]|\.p))(\.gz)?(?![^\W_])",
    re.IGNORECASE,
)
SAMPLE_KEY_PATTERN = re.compile(
    rf"(sample|specimen|replicate|run|(raw|r)?file|injection){_ID_SUFFIX}"
)
SUBJECT_KEY_PATTERN = re.compile(
    rf"(subject|patient|participant|donor|animal|mouse|individual){_ID_SUFFIX}|id|u?subjid"
)
REPEAT_KEY_PATTERN = re.compile(
    r"(a?visit|time|timepoint|day|week|month|session|period|tissue)(id|name|no|number|num)?"
)
FEATURE_KEY_PATTERN = re.compile(
    r"(pg|eg)?(analyte|assay|feature|variable|gene|protein|peptide|precursor|metabolite|compound"
    r"|component|molecule|lipid|(bio)?marker|cytokine|transcript|taxon|clade|otu|asv|mirna|cpg"
    rf"|param|parameter|probeset|ensembl|ensemblgene){_ID_SUFFIX}|(probe|target|seq)(id|name)"
    r"|peptide(modified)?sequence|accession|idref|lbtest(cd)?|name|symbol"
)
# Names for people, the best first.
_DISPLAY_NAME_PATTERNS = tuple(
    re.compile(pattern)
    for pattern in (
        r"display(name|label)",
        r"(pg|pr|entrez|hgnc|external|ilmn)?(gene)?symbols?|(pg|external|ilmn)?gene(s|names?)?",
        r"(metabolite|compound|chemical|biochemical|lipid|analyte|feature|molecule|assay)"
        r"(name|identification)?|name|label|target|accepteddescription",
        r"(pg)?proteinnames?|genetitle|targetfullname|(long|full)name|taxonomy|taxon",
        r".*descriptions?|title|geneassignment",
    )
)
MASS_PATTERN = re.compile(r"(row|average|avg|precursor)?mz(med)?|masstocharge")
RETENTION_TIME_PATTERN = re.compile(r"(row|average|avg)?(rt|retentiontime)(med|min|s|sec)?")
# Numeric columns that describe features. Columns of text are recognized by their content.
ANNOTATION_PATTERN = re.compile(
    rf"{MASS_PATTERN.pattern}|{RETENTION_TIME_PATTERN.pattern}|(mz|rt)(min|max)|npeaks|charge|ccs"
    r"|(eff|effective|gene|sequence)?length|width|strand|(neutral|calc|exact)?(mass|mw)(da|kda)?"
    r"|(row|alignment|ncbitax|tax)id|score|basemean|aveexpr|log2?(fc|foldchange)|foldchange"
    r"|lfcse|stat|(adj)?[pq]val(ue)?|padj|fdr|n(proteotypic)?sequences|smallmoleculeabundance.*"
    r"|average|mean|median|stdev|sd|cv|rsd|total|sum"
)

# Words of a header that name a quantity, and words that qualify one.
QUANTITY_WORD_PATTERN = re.compile(
    r"intensit(y|ies)|areas?|heights?|abundances?|counts?|reads|numreads|tpm|[fr]pkm|cpm|ibaq|top3"
    r"|(ms[12])?quantity|(max)?lfq|signal|conc|concentration|peptides|coverage|ratio|pval|pvalue"
    r"|qvalue|beta|npx"
)
TRAILING_QUALIFIER_PATTERN = re.compile(r"normali[sz]ed|corrected|scaled|grouped")
QUALIFIER_PATTERN = re.compile(
    rf"{TRAILING_QUALIFIER_PATTERN.pattern}|raw|norm|total|unique|razor|peak|spectral|ms|log2?|est"
    r"|expected|read|reporter|sequence|pg|pep|eg|avg|detection|relative|group"
)
VALUE_PATTERN = re.compile(
    r".*(intensity|area|height|abundance|quantity|concentration|expression|lfq|amount).*"
    r"|.*(counts?|value|result|reads)|conc.*|[fr]pkm|[tc]pm|npx|c[tq]|rfu|mfi|level|signal|response"
    r"|measurement|aval|lbstresn"
)
# Quantities that describe a measurement and are not one.
AUXILIARY_PATTERN = re.compile(
    r".*(peptides|spectral|msms|psms|[pq]val|fdr|coverage|score|status|ratio(?<!concentratio)|found"
    r"|grouped|grouparea|scaled|length|detection|retention|freq|abundances?count|background|error"
    r"|charge|mass).*|.*(cv|sd|stdev|rt|mz|lo[dq])|index|well"
)
_NORMALIZED_PATTERN = re.compile(r".*(lfq|norm|corrected|[tc]pm).*")
_PRIMARY_PATTERN = re.compile(r".*(intensity|area|abundance|quantity|conc).*|value|result")


def make_key(name: str) -> str:
    """Return the lowercase letters and digits of `name`, which survive editing by R or Excel."""
    return _NON_ALPHANUMERIC_PATTERN.sub("", name[:_MAX_KEY_LENGTH]).casefold()


def matches_key(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.fullmatch(make_key(name)))


def rank_quantity(name: str) -> int:
    """Return how suitable the quantity `name` is as the features' values; 0 is auxiliary."""
    key = make_key(name)
    if AUXILIARY_PATTERN.fullmatch(key):
        return 0
    patterns = VALUE_PATTERN, _PRIMARY_PATTERN, _NORMALIZED_PATTERN
    return max(
        (rank for rank, pattern in enumerate(patterns, 2) if pattern.fullmatch(key)), default=1
    )


def rank_display_names(titles: Sequence[str]) -> list[int]:
    """Return the indices of the `titles` that denote names for people, the best first."""
    keys = [make_key(title) for title in titles]
    return [
        index
        for pattern in _DISPLAY_NAME_PATTERNS
        for index, key in enumerate(keys)
        if pattern.fullmatch(key)
    ]
