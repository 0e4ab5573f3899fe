"""The clock genes of organisms that have no bundled model, with the hours at which their transcripts peak.

The hours count from lights on. They are rough, model-labelled from the literature, and fitted to no data.
docs/methods.md gives sources. A gene's other names and ids follow its symbol.
"""

PeakHours = dict[tuple[str, ...], int]

ARABIDOPSIS: PeakHours = {
    ("CCA1", "AT2G46830"): 0,
    ("LHY", "AT1G01060"): 0,
    ("RVE1", "AT5G17300"): 0,
    ("RVE8", "LCL5", "AT3G09600"): 0,
    ("LNK1", "AT5G64170"): 2,
    ("LNK2", "AT3G54500"): 2,
    ("PRR9", "APRR9", "AT2G46790"): 3,
    ("PRR7", "APRR7", "AT5G02810"): 7,
    ("PRR5", "APRR5", "AT5G24470"): 9,
    ("GI", "AT1G22770"): 9,
    ("FKF1", "ADO3", "AT1G68050"): 10,
    ("PRR3", "APRR3", "AT5G60100"): 12,
    ("TOC1", "APRR1", "AT5G61380"): 12,
    ("ELF4", "AT2G40080"): 12,
    ("LUX", "PCL1", "AT3G46640"): 12,
    ("ELF3", "AT2G25930"): 15,
}

DROSOPHILA: PeakHours = {
    ("Clk", "FBgn0023076"): 2,
    ("cry", "FBgn0025680"): 4,
    ("vri", "FBgn0016076"): 13,
    ("cwo", "FBgn0259938"): 14,
    ("per", "FBgn0003068"): 15,
    ("tim", "FBgn0014396"): 15,
    ("Pdp1", "FBgn0016694"): 17,
}

ZEBRAFISH: PeakHours = {
    ("per1a",): 0,
    ("per1b", "ENSDARG00000012499"): 1,
    ("per3", "ENSDARG00000010519"): 3,
    ("tefa",): 3,
    ("per2", "ENSDARG00000034503"): 4,
    ("cry1a", "cry1aa"): 4,
    ("rorca",): 12,
    ("rorcb",): 12,
    ("bmal1a", "arntl1a"): 13,
    ("bmal1b", "arntl1b"): 13,
    ("clocka", "clock1a", "ENSDARG00000011703"): 13,
    ("clockb", "ENSDARG00000003631"): 14,
    ("cry3a", "cry1ba", "ENSDARG00000069074"): 14,
    ("cry3b", "cry1bb", "ENSDARG00000091131"): 14,
    ("bmal2", "arntl2"): 15,
    ("nr1d1", "ENSDARG00000033160"): 22,
}

ORGANISMS = (ARABIDOPSIS, DROSOPHILA, ZEBRAFISH)
