"""Citations in the methods paragraph, and its reference list."""

from eliga_gui.core.citation import Citation
from eliga_gui.search.registry import METHODS

NADEAU_2003 = Citation(
    "Nadeau and Bengio, 2003",
    "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. Machine Learning "
    "52(3), 239–281.",
)
NOGUEIRA_2018 = Citation(
    "Nogueira et al., 2018",
    "Nogueira, S., Sechidis, K. and Brown, G. (2018). On the stability of feature selection "
    "algorithms. Journal of Machine Learning Research 18(174), 1–54.",
)
WILSON_1927 = Citation(
    "Wilson, 1927",
    "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association 22(158), 209–212.",
)


def format_citation(method: str) -> str:
    """Return the parenthesis that follows the name of `method`, or "" if it has no source."""
    citation = METHODS[method].citation
    return f" ({citation.in_text})" if citation else ""


def find_references(text: str) -> list[str]:
    """Return the full reference of each work that `text` cites, in alphabetical order."""
    citations = {NADEAU_2003, NOGUEIRA_2018, WILSON_1927}
    citations.update(spec.citation for spec in METHODS.values() if spec.citation)
    return sorted(citation.reference for citation in citations if citation.in_text in text)
