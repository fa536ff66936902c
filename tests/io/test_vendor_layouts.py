"""Exports in the layouts of known programs, and in layouts that no profile describes."""

import random
from contextlib import suppress

import numpy as np
import pytest

from eliga_gui.core.errors import InputError
from eliga_gui.data.censoring import is_below_detection
from eliga_gui.io.loading import load_dataset, read_table
from eliga_gui.io.options import ReadOptions
from tests.io.export_tables import make_study, write_rows
from tests.io.files import get_class_labels, write_data_file
from tests.io.readers.test_other_formats import mutate_text

N_MUTATIONS = 6
STUDY = make_study()
LAYOUTS = {
    "DIA-NN matrix": STUDY.make_matrix(
        {
            "Protein.Group": "{f}",
            "Protein.Names": "N{i}_HUMAN",
            "Genes": "G{i}",
            "N.Sequences": "{i}",
        },
        (r"D:\runs\2024_{s}_DIA.d", 1),
    ),
    "DIA-NN report": STUDY.make_long(
        {
            "File.Name": "/data/{s}.raw",
            "Run": "{s}",
            "Protein.Group": "{f}",
            "Genes": "G{i}",
            "PG.Quantity": "{w}",
            "PG.MaxLFQ": "{v}",
            "Precursor.Id": "PEP{i}K2",
            "Precursor.Normalised": "{w}",
            "RT": "{w}",
        }
    ),
    "FragPipe": STUDY.make_matrix(
        {
            "Protein": "sp|{f}|X",
            "Protein ID": "{f}",
            "Entry Name": "E{i}",
            "Protein Length": "1{i}",
            "Protein Probability": "1",
            "Combined Total Peptides": "{i}",
            "Combined Spectral Count": "{i}",
            "Combined Unique Spectral Count": "{i}",
        },
        ("{s} Spectral Count", 2),
        ("{s} Unique Spectral Count", 2),
        ("{s} Intensity", 4),
        ("{s} MaxLFQ Intensity", 1),
    ),
    "Spectronaut pivot": STUDY.make_matrix(
        {"PG.ProteinGroups": "{f}", "PG.Genes": "G{i}", "PG.Qvalue": "0.00{i}"},
        ("[{n}] 2024_{s}.raw.PG.NrOfPrecursorsIdentified", 2),
        ("[{n}] 2024_{s}.raw.PG.Quantity", 1),
    ),
    "Spectronaut report": STUDY.make_long(
        {
            "R.Condition": "{c}",
            "R.FileName": "x_{s}",
            "PG.ProteinGroups": "{f}",
            "PG.Quantity": "{v}",
        }
    ),
    "Proteome Discoverer": STUDY.make_matrix(
        {
            "Checked": "FALSE",
            "Master": "IsMasterProtein",
            "Accession": "{f}",
            "Description": "Protein {i} OS=Homo sapiens",
            "Coverage [%]": "{i}",
            "# Unique Peptides": "{i}",
            "Abundance Ratio: (treated) / (control)": "1.{i}",
            "Abundances (Grouped): control": "1{i}",
            "Abundances (Grouped): treated": "2{i}",
        },
        ("Abundances (Scaled): F{n}: Sample, {s}", 4),
        ("Abundances (Normalized): F{n}: Sample, {s}", 1),
        ("Abundance: F{n}: Sample, {s}", 2),
        ("Abundances Count: F{n}: Sample, {s}", 8),
    ),
    "Compound Discoverer": STUDY.make_matrix(
        {
            "Checked": "FALSE",
            "Name": "{f}",
            "Calc. MW": "10{i}.1",
            "m/z": "10{i}.2",
            "RT [min]": "{i}.3",
            "Area (Max.)": "9{i}",
            "Group Area: control": "1{i}",
            "Group Area: treated": "2{i}",
        },
        ("Area: {s}.raw (F{n})", 2),
        ("Norm. Area: {s}.raw (F{n})", 1),
        ("Peak Rating: {s}.raw (F{n})", 4),
    ),
    "MZmine 3": STUDY.make_matrix(
        {"id": "{i}", "mz": "10{i}.5", "rt": "{i}.5", "compound_name": "{f}", "height": "1{i}"},
        ("datafile:{s}.mzML:rt", 2),
        ("datafile:{s}.mzML:height", 4),
        ("datafile:{s}.mzML:area", 1),
    ),
    "Skyline long": STUDY.make_long(
        {
            "Protein Name": "Albumin",
            "Peptide Sequence": "{f}",
            "Replicate Name": "{s}",
            "Precursor Mz": "50{i}.2",
            "Retention Time": "{w}",
            "Total Area": "{v}",
            "Total Background": "{w}",
        }
    ),
    "Skyline pivot": STUDY.make_matrix(
        {"Protein": "Albumin", "Peptide": "{f}"}, ("{s} Retention Time", 2), ("{s} Total Area", 1)
    ),
    "NanoString": [
        *STUDY.make_matrix(
            {"Code Class": "Endogenous", "Name": "{f}", "Accession": "NM_{i}"},
            ("20240101_cartridge_{s}_{n:02}.RCC", 1),
        ),
        ["Positive", "POS_A(128)", "ERCC_1", *range(100, 112)],
        ["Negative", "NEG_A(0)", "ERCC_2", *range(12)],
    ],
    "nSolver": [
        ["File Name", "", "", *(f"cartridge_{sample}.RCC" for sample in STUDY.samples)],
        ["FOV Count", "", "", *[555] * 12],
        ["Binding Density", "", "", *STUDY.values[:, 0] / 900],
        ["Code Class", "Name", "Accession"],
        *STUDY.make_matrix({"a": "Endogenous", "b": "{f}", "c": "NM_{i}"}, ("{s}", 1))[1:],
    ],
    "QuantStudio": [
        *([f"* Setting {number} = on"] for number in range(30)),
        [],
        ["[Results]"],
        *STUDY.make_long(
            {
                "Well": "{n}{i}",
                "Sample Name": "{s}",
                "Target Name": "{f}",
                "Task": "UNKNOWN",
                "CT": "{v}",
                "Ct Mean": "{w}",
            }
        ),
        ["999", "water", "P00000", "NTC", "Undetermined", ""],
        ["998", "", "", "", "", ""],
        [],
        ["Analysis Type", "Singleplex"],
    ],
    "QIIME": [
        ["# Constructed from biom file"],
        *(
            [*row, "taxonomy" if not index else "k__Bacteria; p__Firmicutes"]
            for index, row in enumerate(STUDY.make_matrix({"#OTU ID": "{f}"}, ("{s}", 1)))
        ),
    ],
    "kallisto": STUDY.make_matrix(
        {"target_id": "{f}", "length": "1{i}", "eff_length": "9{i}.5"},
        ("{s}_est_counts", 2),
        ("{s}_tpm", 1),
    ),
    "GenomeStudio": STUDY.make_matrix(
        {"PROBE_ID": "{f}", "SYMBOL": "G{i}"}, ("{s}.AVG_Signal", 1), ("{s}.Detection Pval", 2)
    ),
    "plain and p-values": STUDY.make_matrix(
        {"ID_REF": "{f}"}, ("{s}", 1), ("{s} Detection Pval", 2)
    ),
    "DESeq2": STUDY.make_matrix(
        {"": "{f}", "baseMean": "1{i}.5", "log2FoldChange": "0.{i}", "padj": "0.0{i}"}, ("{s}", 1)
    ),
    "edited by R": STUDY.make_matrix(
        {"Protein.IDs": "{f}", "Majority.protein.IDs": "{f}"},
        ("Intensity.{s}", 2),
        ("LFQ.intensity.{s}", 1),
    ),
    "long in German": STUDY.make_long({"Probe": "{s}", "Stoff": "{f}", "Wert": "{v}"}),
    "SomaScan": [
        ["^HEADER"],
        ["!Version", "1.2"],
        ["^COL_DATA"],
        ["!Name", "SeqId", "Target", "Dilution"],
        ["^ROW_DATA"],
        ["!Name", "SampleId", "HybControlNormScale", "PercentDilution"],
        ["^TABLE_BEGIN"],
        ["", "", "", "SeqId", *STUDY.features],
        ["", "", "", "Target", *(f"G{index}" for index in range(7))],
        ["", "", "", "Dilution", *[20] * 7],
        ["SampleId", "HybControlNormScale", "PercentDilution"],
        *(
            [s, row[0] / 9, 20, "", *row]
            for s, row in zip(STUDY.samples, STUDY.values, strict=True)
        ),
    ],
    "Biocrates": [
        ["Concentration [µM]"],
        [
            "Sample Bar Code",
            "Sample Identification",
            "Well Position",
            "Measurement Time",
            *STUDY.features,
        ],
        ["", "", "", "Class", *["Acylcarnitines"] * 7],
        ["", "", "", "LOD (calc.) 1017/1 [µM]", *[0.5] * 7],
        ["", "", "", "ULOQ [µM]", *[1000] * 7],
        *(
            [int(row[0] * 100), s, int(row[1]), "2024-01-05 10:00:00", *row]
            for s, row in zip(STUDY.samples, STUDY.values, strict=True)
        ),
    ],
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_export_is_read_with_its_labels(tmp_path, name):
    dataset = STUDY.load_rows(tmp_path, LAYOUTS[name])
    STUDY.assert_matches(dataset)
    assert dataset.groups is None
    assert not dataset.batches


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize(("change_case", "separator"), [(str.upper, ";"), (str.lower, ",")])
def test_export_is_read_after_editing(tmp_path, name, change_case, separator):
    rows = [["Exported by", "the lab"], [], *LAYOUTS[name]]
    rows = [[change_case(str(cell)) for cell in row] for row in rows]
    path = write_rows(tmp_path, rows, separator=separator)
    dataset = load_dataset(path, ReadOptions(labels=STUDY.write_labels(tmp_path)))
    np.testing.assert_array_equal(dataset.values, STUDY.values)
    assert get_class_labels(dataset) == STUDY.classes


@pytest.mark.parametrize("name", LAYOUTS)
def test_damaged_export_is_read_or_refused(tmp_path, name):
    rng = random.Random(name)
    content = write_rows(tmp_path, LAYOUTS[name]).read_text("utf-8")
    options = ReadOptions(labels=STUDY.write_labels(tmp_path))
    for _ in range(N_MUTATIONS):
        path = write_data_file(tmp_path, mutate_text(content, rng))
        with suppress(InputError):
            table = read_table(path, options)
            assert len(table.sample_pairs) == table.n_rows
            assert len(set(table.column_names)) == len(table.source_columns)


@pytest.mark.parametrize("name", sorted(LAYOUTS.keys() - {"DESeq2"}))
def test_export_is_read_without_labels(tmp_path, name):
    table = read_table(write_rows(tmp_path, LAYOUTS[name]))
    columns = [table.find_column_index(feature) for feature in STUDY.features]
    np.testing.assert_array_equal(table.values[:, columns], STUDY.values)


@pytest.mark.parametrize(
    "name", ["DIA-NN matrix", "DIA-NN report", "Spectronaut pivot", "SomaScan"]
)
def test_gene_names_are_display_names(tmp_path, name):
    assert STUDY.load_rows(tmp_path, LAYOUTS[name]).get_feature_label(2) == "G2 (P00002)"


def test_flagged_proteins_and_zeros_of_maxquant(tmp_path):
    annotations = {"Protein IDs": "{f}", "Majority protein IDs": "{f}", "Reverse": ""}
    rows = STUDY.make_matrix(annotations, ("Intensity {s}", 1))
    rows[1][2], rows[2][0], rows[3][3] = "+", "CON__P1", 0
    dataset = STUDY.load_rows(tmp_path, rows)
    assert dataset.feature_names == tuple(STUDY.features[2:])
    assert np.argwhere(is_below_detection(dataset.values)).tolist() == [[0, 0]]
    overruled = STUDY.load_rows(tmp_path, rows, technical="keep", zero_means="value")
    assert (overruled.n_features, overruled.values[0, 2]) == (7, 0)
    assert STUDY.load_rows(tmp_path, rows, profile="none").values[0, 0] == 0


def test_summary_columns_of_msdial_are_not_samples(tmp_path):
    header, *body = STUDY.make_matrix(
        {
            "Alignment ID": "{i}",
            "Average Rt(min)": "{i}.5",
            "Average Mz": "10{i}.5",
            "Metabolite name": "{f}",
        },
        ("{s}", 1),
    )
    rows = [
        ["", "", "", "Class", *STUDY.classes, "NA", "NA"],
        ["", "", "", "Batch ID", *[1] * 12, "Average", "Stdev"],
        [*header, "control", "control"],
        *([*row, 5.5, 1.5] for row in body),
    ]
    STUDY.assert_matches(load_dataset(write_rows(tmp_path, rows)))


def test_factors_of_mwtab_are_columns(tmp_path):
    rows = [
        ["#METABOLOMICS WORKBENCH"],
        *(
            ["SUBJECT_SAMPLE_FACTORS  ", "-", sample, f"Arm:{label} | Sex:F", ""]
            for sample, label in zip(STUDY.samples[::-1], STUDY.classes[::-1], strict=True)
        ),
        ["NMR_BINNED_DATA_START"],
        *STUDY.make_matrix({"Bin range(ppm)": "{f}"}, ("{s}", 1)),
        ["NMR_BINNED_DATA_END"],
        ["#END"],
    ]
    path = write_rows(tmp_path, rows)
    assert load_dataset(path).target.name == "Factors"
    STUDY.assert_matches(load_dataset(path, ReadOptions(target="Arm")))
