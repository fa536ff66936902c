"""The conventions of instruments and pipelines that a file's structure does not show.

Column names are keys from `layout_names.make_key`: lowercase letters and digits only.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class ExportProfile:
    """One program's conventions. The layout rules decide whatever it leaves open."""

    name: str
    # The file has this profile if one row has all of the names of any one of these sets.
    signatures: tuple[set[str], ...] = ()
    # Or if a line starts with one of `file_marks`. Its table then lies between two marker lines.
    file_marks: tuple[str, ...] = ()
    table_starts: tuple[str, ...] = ()
    table_ends: tuple[str, ...] = ()
    samples_in: Literal["auto", "rows", "columns", "long"] = "auto"
    # The first cell of the header row. If set, `signatures` apply to the first column.
    header_label: str = ""
    # Candidates for each option, the best first.
    sample_columns: tuple[str, ...] = ()
    feature_columns: tuple[str, ...] = ()
    value_columns: tuple[str, ...] = ()
    # Whether an intensity of zero means that the feature was not detected.
    has_undetected_zeros: bool = False
    # Whether rows with the same sample and feature are technical replicates.
    has_replicate_rows: bool = False
    # The case-folded values that mark a row as technical, by column name.
    flag_values: Mapping[str, Collection[str]] = field(default_factory=dict)
    # A regular expression for the start of a technical feature's id.
    technical_id_pattern: str = ""
    # Regular expressions for the keys of the labels of rows that are not samples, and for those
    # of columns that are not features.
    technical_row_pattern: str = ""
    technical_column_pattern: str = ""


GENERIC_PROFILE = ExportProfile("")
_TRUE_VALUES = "+", "true", "yes", "1"

# These conventions also survive in merged and edited tables, so they apply to every file.
COMMON_PROFILE = ExportProfile(
    "",
    flag_values=dict.fromkeys(
        [
            "reverse",
            "decoy",
            "isdecoy",
            "contaminant",
            "potentialcontaminant",
            "onlyidentifiedbysite",
        ],
        _TRUE_VALUES,
    ),
    technical_id_pattern=(
        # htseq-count, with the X that R prepends; STAR; HUMAnN; MaxQuant.
        r"X?__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)$"
        r"|N_(unmapped|multimapping|noFeature|ambiguous)$|UNMAPPED$|CON__|REV__"
    ),
    # Detection limits; QIIME 2's row of column types.
    technical_row_pattern=(
        r"(plate|max)?(lod|[lu]?loq)|limitof(detection|quanti.*)"
        r"|missing(data)?freq(uency)?|q2types"
    ),
    # PyRadiomics 3 and 2; quality flags.
    technical_column_pattern=(
        r"diagnostics(versions|configuration|image|mask).*|generalinfo.*"
        r"|(qc|assay)(warning|flag|status|pass|deviation).*|sampleqc\d*"
    ),
)

PROFILES = (
    ExportProfile(
        "MaxQuant",
        signatures=({"proteinids", "majorityproteinids"}, {"sequence", "leadingrazorprotein"}),
        samples_in="columns",
        feature_columns=("proteinids", "sequence"),
        has_undetected_zeros=True,
    ),
    ExportProfile(
        "FragPipe",
        signatures=({"proteinid", "entryname", "proteinprobability"},),
        samples_in="columns",
        feature_columns=("proteinid",),
        has_undetected_zeros=True,
        technical_id_pattern="contam_|rev_",
    ),
    ExportProfile(
        "DIA-NN report",
        signatures=({"run", "proteingroup", "precursorid"},),
        samples_in="long",
        sample_columns=("run",),
        feature_columns=("proteingroup", "precursorid"),
        value_columns=("pgmaxlfq", "pgnormalised", "precursornormalised"),
        has_undetected_zeros=True,
    ),
    ExportProfile(
        "DIA-NN matrix",
        signatures=({"proteingroup", "proteinnames", "genes"},),
        samples_in="columns",
        feature_columns=("precursorid", "proteingroup"),
        has_undetected_zeros=True,
    ),
    ExportProfile(
        "Spectronaut report",
        signatures=({"rfilename", "pgquantity"},),
        samples_in="long",
        sample_columns=("rfilename",),
        feature_columns=("pgproteingroups", "pgproteinaccessions", "pggenes"),
        value_columns=("pgquantity",),
        flag_values={"egisdecoy": _TRUE_VALUES},
    ),
    ExportProfile(
        "Proteome Discoverer",
        signatures=({"accession", "description", "uniquepeptides"},),
        samples_in="columns",
        feature_columns=("accession",),
    ),
    ExportProfile(
        "MZmine",
        signatures=({"rowid", "rowmz", "rowretentiontime"},),
        samples_in="columns",
        has_undetected_zeros=True,
    ),
    ExportProfile("XCMS", signatures=({"mzmin", "mzmax", "rtmin", "rtmax"},), samples_in="columns"),
    ExportProfile("MS-DIAL", signatures=({"alignmentid", "averagemz"},), samples_in="columns"),
    ExportProfile(
        "MetaboLights",
        signatures=({"chemicalformula", "masstocharge", "smallmoleculeabundancesub"},),
        samples_in="columns",
    ),
    ExportProfile(
        "mwTab",
        file_marks=("#METABOLOMICS WORKBENCH",),
        table_starts=(
            "MS_METABOLITE_DATA_START",
            "NMR_METABOLITE_DATA_START",
            "NMR_BINNED_DATA_START",
        ),
        table_ends=("MS_METABOLITE_DATA_END", "NMR_METABOLITE_DATA_END", "NMR_BINNED_DATA_END"),
        samples_in="columns",
    ),
    ExportProfile(
        "Biocrates",
        signatures=({"samplebarcode", "sampleidentification"},),
        samples_in="rows",
        technical_column_pattern=r".+status|wellposition|samplevolume|injectionnumber",
    ),
    ExportProfile(
        "Olink long",
        signatures=({"sampleid", "olinkid", "npx"},),
        samples_in="long",
        sample_columns=("sampleid",),
        feature_columns=("assay", "olinkid"),
        value_columns=("npx",),
        has_replicate_rows=True,
        flag_values={"assaytype": ("ext_ctrl", "inc_ctrl", "amp_ctrl")},
    ),
    ExportProfile(
        "Olink wide",
        signatures=({"panel", "assay", "olinkid"},),
        samples_in="rows",
        header_label="assay",
        technical_row_pattern="uniprotid|olinkid|unit|normalization|assaywarning",
        technical_column_pattern=r"(inc|det|ext|amp)ctrl\d*",
    ),
    ExportProfile(
        "SomaScan ADAT",
        file_marks=("^HEADER",),
        table_starts=("^TABLE_BEGIN",),
        samples_in="rows",
        feature_columns=("seqid",),
        technical_column_pattern=r"rowcheck|.*normscale.*|anmlfractionused.*",
    ),
    ExportProfile(
        "NanoString",
        signatures=({"codeclass", "name", "accession"}, {"probename", "classname"}),
        samples_in="columns",
        feature_columns=("name", "probename"),
        flag_values=dict.fromkeys(["codeclass", "classname"], ("positive", "negative")),
    ),
    ExportProfile(
        "qPCR",
        signatures=tuple(
            {"well", sample, target, value}
            for sample in ("samplename", "sample")
            for target in ("targetname", "target", "detector")
            # Applied Biosystems writes the t of Ct as a Cyrillic letter.
            for value in ("ct", "cq", "cт")
        ),
        samples_in="long",
        sample_columns=("samplename", "sample"),
        feature_columns=("targetname", "target", "detector"),
        value_columns=("ct", "cq", "cт"),
        has_replicate_rows=True,
        flag_values={"omit": _TRUE_VALUES, "task": ("ntc", "standard")},
    ),
    ExportProfile(
        "GEO platform",
        file_marks=("^PLATFORM", "^Annotation", "^DATABASE"),
        table_starts=("!platform_table_begin",),
        table_ends=("!platform_table_end",),
        samples_in="rows",
    ),
)
