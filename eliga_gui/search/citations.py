"""The publications that define the search methods."""

from eliga_gui.core.citation import Citation

ABEDI_2013 = Citation(
    "Abedi et al., 2013",
    "Abedi, H., Rostami, H. and Rahimi, S. (2013). A hybrid approach for optimal feature "
    "selection based on evolutionary algorithms and classic approaches. Advances in Computer "
    "Science: an International Journal 2(3).",
)
ATASHPAZ_2007 = Citation(
    "Atashpaz-Gargari and Lucas, 2007",
    "Atashpaz-Gargari, E. and Lucas, C. (2007). Imperialist competitive algorithm: an algorithm "
    "for optimization inspired by imperialistic competition. IEEE Congress on Evolutionary "
    "Computation, 4661–4667.",
)
DING_2005 = Citation(
    "Ding and Peng, 2005",
    "Ding, C. and Peng, H. (2005). Minimum redundancy feature selection from microarray gene "
    "expression data. Journal of Bioinformatics and Computational Biology 3(2), 185–205.",
)
GUYON_2002 = Citation(
    "Guyon et al., 2002",
    "Guyon, I., Weston, J., Barnhill, S. and Vapnik, V. (2002). Gene selection for cancer "
    "classification using support vector machines. Machine Learning 46, 389–422.",
)
HALL_2000 = Citation(
    "Hall, 2000",
    "Hall, M. A. (2000). Correlation-based feature selection for discrete and numeric class "
    "machine learning. Proceedings of the Seventeenth International Conference on Machine "
    "Learning, 359–366.",
)
HE_2006 = Citation(
    "He et al., 2006",
    "He, X., Cai, D. and Niyogi, P. (2006). Laplacian score for feature selection. Advances in "
    "Neural Information Processing Systems, 507–514.",
)
KONONENKO_1994 = Citation(
    "Kononenko, 1994",
    "Kononenko, I. (1994). Estimating attributes: analysis and extensions of RELIEF. European "
    "Conference on Machine Learning, 171–182.",
)
PUDIL_1994 = Citation(
    "Pudil et al., 1994",
    "Pudil, P., Novovičová, J. and Kittler, J. (1994). Floating search methods in feature "
    "selection. Pattern Recognition Letters 15(11), 1119–1125.",
)
VIGNOLO_2017 = Citation(
    "Vignolo and Gerard, 2017",
    "Vignolo, L. D. and Gerard, M. F. (2017). Evolutionary local improvement on genetic "
    "algorithms for feature selection. XLIII Latin American Computer Conference (CLEI), 1–8. "
    "doi:10.1109/CLEI.2017.8226467",
)
