"""The papers that methods come from, as reports cite them."""

TIMEMACHINE = (
    "Huang Y, Braun R. Platform-independent estimation of human physiological time from single blood samples. "
    "PNAS 2024. doi:10.1073/pnas.2308114120"
)
TIMESIGNATURE = (
    "Braun R et al. Universal method for robust detection of circadian state from gene expression. PNAS 2018."
    " doi:10.1073/pnas.1800314115"
)
PLSR = (
    "Laing EE et al. Blood transcriptome based biomarkers for human circadian phase. eLife 2017."
    " doi:10.7554/eLife.20214"
)
ZEITZEIGER = (
    "Hughey JJ, Hastie T, Butte AJ. ZeitZeiger: supervised learning for high-dimensional data from an oscillatory "
    "system. Nucleic Acids Research 2016."
    " doi:10.1093/nar/gkw030"
)
PROTECT = (
    "Ansary Ogholbake A, Cheng Q. PROTECT: protein circadian time prediction using unsupervised learning. "
    "arXiv:2501.07405."
)
ENDOTIME = (
    "Lipecki J et al. EndoTime: non-categorical timing estimates for luteal endometrium. Human Reproduction 2022."
)
CLOCK_CORRELATION = (
    "Shilts J, Chen G, Hughey JJ. Evidence for widespread dysregulation of circadian clock progression in human "
    "cancer. PeerJ 2018."
    " doi:10.7717/peerj.4327"
)
JTK = (
    "Hughes ME, Hogenesch JB, Kornacker K. JTK_CYCLE: an efficient nonparametric algorithm for detecting rhythmic "
    "components in genome-scale data sets. Journal of Biological Rhythms 2010."
    " doi:10.1177/0748730410379711"
)
FDR = (
    "Benjamini Y, Hochberg Y. Controlling the false discovery rate: a practical and powerful approach to multiple "
    "testing. Journal of the Royal Statistical Society B 1995."
    " doi:10.1111/j.2517-6161.1995.tb02031.x"
)
WGCNA = (
    "Langfelder P, Horvath S. WGCNA: an R package for weighted correlation network analysis. BMC Bioinformatics 2008."
    " doi:10.1186/1471-2105-9-559"
)


MODERATION = (
    "Smyth GK. Linear models and empirical Bayes methods for assessing differential expression in microarray "
    "experiments. Statistical Applications in Genetics and Molecular Biology 2004."
    " doi:10.2202/1544-6115.1027"
)
DRYR = (
    "Weger BD et al. Systematic analysis of differential rhythmic liver gene expression mediated by the circadian "
    "clock and feeding rhythms. PNAS 2021."
)
PSEA = (
    "Zhang R, Podtelezhnikov AA, Hogenesch JB, Anafi RC. Discovering biology in periodic data through phase set "
    "enrichment analysis (PSEA). Journal of Biological Rhythms 2016."
)
BLAND_ALTMAN = (
    "Bland JM, Altman DG. Statistical methods for assessing agreement between two methods of clinical measurement. "
    "Lancet 1986."
)
CONCORDANCE = "Lin LI. A concordance correlation coefficient to evaluate reproducibility. Biometrics 1989."
