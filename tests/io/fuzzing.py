"""A seeded mutation fuzzer for the readers. Loading may raise nothing but an InputError.

python -m tests.io.fuzzing [N_CASES] [FIRST_SEED]
"""

import gzip
import random
import re
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

from eliga_gui.core.errors import InputError
from eliga_gui.io.loading import load_dataset
from eliga_gui.io.new_samples import read_new_samples
from eliga_gui.io.options import ReadOptions
from tests.io.files import format_delimited

_N_ROWS = 12
_TOKENS = [
    *(b"", b" ", b",", b";", b"\t", b"\n", b"\r", b'"', b"'", b"\\", b"{", b"}", b"#", b"%", b"="),
    *(b"\0", b"\xff", b"\xc2\xa0", b"\xef\xbb\xbf", b"\xc2\xb2", b"\xd9\xa3", b"?", b"NA", b"~"),
    *(b"-99", b"999", b"-666", b"0", b"-1", b"1e308", b"-1e308", b"1e999", b"1e-320", b"9" * 30),
    *(b"1.10", b"1,5", b"007", b"5 kg", b"7 lb", b"<0.5", b"<5 kg", b"12%", b"n.d.", b"inf"),
    *(b"[Not Available]", b"QC", b"Blank", b"test", b"train", b"class", b"id", b"2024-01-31"),
]
_OPTIONS = [
    *[{}] * 8,
    *({"samples_in": side} for side in ("rows", "columns")),
    *({"header": answer} for answer in ("yes", "no")),
    *({"encoding": name} for name in ("utf-16", "cp1251", "utf-7")),
    {"separator": "spaces"},
    {"decimal": "comma"},
    {"skip_rows": 2},
    {"target": "class", "rename_classes": ["a=b"]},
    {"keep_rows": ["site=x"]},
    {"max_qc_rsd": 20},
    {"missing_codes": ["a", "0"]},
    {"numeric_columns": ["class"]},
    {"nominal_columns": ["g1"]},
]


def make_seed_files():
    """Return the content of a small valid file of each text format, by name."""
    rng = random.Random(0)
    ids = [f"s{row}" for row in range(_N_ROWS)]
    classes = ["a", "b"] * (_N_ROWS // 2)
    genes = [[f"g{gene}", *(f"{rng.uniform(1, 20):.2f}" for _ in ids)] for gene in range(1, 5)]
    columns = [["id", *ids], *genes, ["class", *classes]]
    clinical = [
        *columns[:-1],
        ["mass", *(f"{60 + row}.5 kg" for row in range(_N_ROWS))],
        ["age", "-99", "-99", *map(str, range(32, 30 + _N_ROWS))],
        ["site", *["x", "x", "y"] * (_N_ROWS // 3)],
        ["split", *["train"] * (_N_ROWS - 4), *["test"] * 4],
        ["class", "QC", "QC", "QC", *classes[3:]],
    ]
    rows = list(zip(*columns, strict=True))
    numbers = [row[1:] for row in rows[1:]]
    arff_header = "@relation r\n" + "".join(f"@attribute {gene[0]} real\n" for gene in genes)
    arff_header += "@attribute class {a,'b'}\n@data\n"
    orange_rows = [["s", *"cccc", "d"], ["meta", "", "k\\ 1=2", "", "weight", "class"]]
    gct_rows = [["id", "name", *ids], ["class", "na", *classes]]
    long_rows = [
        [sample_id, label, gene[0], value]
        for gene in genes
        for sample_id, label, value in zip(ids, classes, gene[1:], strict=True)
    ]
    texts = {
        "tidy.csv": format_delimited(rows),
        "clinical.csv": format_delimited(list(zip(*clinical, strict=True))),
        "european.csv": "Title\n\n" + format_delimited(rows, ";").replace(".", ","),
        "transposed.tsv": format_delimited([columns[0], columns[-1], *genes], "\t"),
        "long.csv": format_delimited([["sample", "class", "analyte", "value"], *long_rows]),
        "dense.arff": arff_header + format_delimited(numbers),
        "sparse.arff": arff_header + "".join(f"{{0 {r[0]}, 4 {r[4]}}}, {{2}}\n" for r in numbers),
        "orange.tab": format_delimited([rows[0], *orange_rows, *rows[1:]], "\t"),
        "matrix.gct": f"#1.3\n4\t{_N_ROWS}\t1\t1\n"
        + format_delimited([*gct_rows, *([gene[0], *gene] for gene in genes)], "\t"),
        "series.txt": "!Series_title\tt\n!Sample_characteristics_ch1\t"
        + "\t".join(f'"class: {label}"' for label in classes)
        + "\n!series_matrix_table_begin\n"
        + format_delimited([["ID_REF", *ids], *genes], "\t")
        + "!series_matrix_table_end\n",
        "labels.cls": f"{_N_ROWS} 2 1\n# a b\n{' '.join(classes)}\n",
        "labels.csv": format_delimited([[row[0], row[-1]] for row in rows]),
    }
    return {name: text.encode() for name, text in texts.items()}


def mutate_content(content, rng):
    """Return `content` after one random change to a byte, a cell, a line or a column."""
    position, token = rng.randrange(len(content) + 1), rng.choice(_TOKENS)
    lines = content.splitlines(keepends=True) or [b""]
    parts = re.split(rb"([,;\t\n ])", content)
    line, part = rng.randrange(len(lines)), rng.randrange(len(parts))
    match rng.randrange(9):
        case 0:
            return content[:position]
        case 1:
            return content[:position] + rng.randbytes(1) + content[position + 1 :]
        case 2:
            return content[:position] + token + content[position + rng.randrange(8) :]
        case 3:
            lines[line : line + rng.randrange(1, len(lines) + 1)] = []
        case 4:
            lines.insert(rng.randrange(len(lines)), lines[line])
        case 5:
            return content.replace(parts[part], token) if parts[part] else content
        case 6:
            pattern = re.compile(rb"^((?:[^,;\t\n]*[,;\t]){%d})[^,;\t\n]*" % rng.randrange(9))
            lines[line:] = [pattern.sub(lambda match: match[1] + token, s) for s in lines[line:]]
        case _:
            return b"".join([*parts[:part], token, *parts[part + 1 :]])
    return b"".join(lines)


def run_case(directory, seed_files, seed):
    """Load one mutated file as data, labels, a test file or new samples; return if it loaded."""
    rng = random.Random(seed)
    name = rng.choice(sorted(seed_files))
    content = seed_files[name]
    for _ in range(rng.randint(1, 4)):
        content = mutate_content(content, rng)
    if rng.random() < 0.05:
        content = mutate_content(gzip.compress(content, mtime=0), rng)
    path, intact_path = directory / f"mutated-{name}", directory / "intact"
    path.write_bytes(content)
    intact_path.write_bytes(seed_files["tidy.csv" if name.startswith("labels") else name])
    options = ReadOptions.from_values(**rng.choice(_OPTIONS))
    try:
        if name.startswith("labels"):
            load_dataset(intact_path, options.replace_values(labels=str(path)))
        elif (usage := rng.randrange(6)) == 0:
            load_dataset(intact_path, options.replace_values(test_file=str(path)))
        elif usage == 1:
            dataset = load_dataset(intact_path)
            read_new_samples(path, dataset, range(dataset.n_features), options)
        else:
            load_dataset(path, options)
    except InputError:
        return False
    return True


def main(n_cases=20_000, first_seed=0):
    """Print the first seed of each distinct failure, and return the number of those."""
    seed_files, failures, n_loaded = make_seed_files(), set(), 0
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as directory:
        for seed in range(first_seed, first_seed + n_cases):
            try:
                n_loaded += run_case(Path(directory), seed_files, seed)
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                frame = [frame for frame in frames if "eliga_gui" in frame.filename][-1]
                if (location := f"{frame.filename}:{frame.lineno}") not in failures:
                    failures.add(location)
                    print(f"seed {seed}: {error!r} at {location}: {frame.line}", flush=True)
    print(f"{n_cases} cases, {n_loaded} loaded, {len(failures)} distinct failures")
    return len(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
