# Small simulated inputs, and what R's packages make of them, for tests/test_parity.py.
#
#     Rscript scripts/make_parity_cases.R glmnet wgcna jtk
#
# Each case needs only its own package, so they can be made by different installations of R.

folder <- "tests/fixtures/parity"
save_table <- function(table, name) write.csv(table, file.path(folder, name), row.names = FALSE, quote = FALSE)

simulated <- function(genes, hours, rhythmic) {
  amplitude <- runif(genes, 0.2, 1) * (seq_len(genes) <= rhythmic)
  waves <- amplitude * cos(outer(runif(genes, 0, 24), hours, "-") * pi / 12)
  values <- round(rnorm(genes, 8, 1.5) + waves + rnorm(length(waves), 0, 0.35), 3)
  dimnames(values) <- list(paste0("gene_", seq_len(genes)), paste0("simulated_", seq_along(hours)))
  values
}

cases <- list(
  glmnet = function() {
    hours <- round(runif(60, 0, 24), 2)
    genes <- t(simulated(10, hours, 8))
    pairs <- combn(10, 2)
    inputs <- list(ratio = genes[, pairs[1, ]] - genes[, pairs[2, ]], zscore = t(scale(t(genes))))
    table <- data.frame(sample = rownames(genes), time = hours, genes)
    for (variant in names(inputs)) {
      fit <- glmnet::glmnet(inputs[[variant]][1:40, ], cbind(cos(hours * pi / 12), sin(hours * pi / 12))[1:40, ],
                            family = "mgaussian", alpha = 0.3, lambda = 0.1, thresh = 1e-14, maxit = 1e7)
      point <- predict(fit, inputs[[variant]])[, , 1]
      table[[paste0(variant, "_time")]] <- round((atan2(point[, 2], point[, 1]) * 12 / pi) %% 24, 5)
    }
    save_table(table, "glmnet.csv")
  },
  wgcna = function() {
    values <- simulated(25, seq(0, 38, 2), 15)
    adjacency <- WGCNA::adjacency(t(values), type = "unsigned", power = 6)
    overlap <- WGCNA::TOMsimilarity(adjacency, verbose = 0)
    save_table(data.frame(feature = rownames(values), values, connectivity = signif(rowSums(adjacency) - 1, 8),
                          tom_sum = signif(rowSums(overlap) - 1, 8)), "wgcna.csv")
  },
  jtk = function() {
    hours <- rep(seq(0, 44, 4), each = 2)
    values <- simulated(30, hours, 20)
    colnames(values) <- paste0("ZT", hours, "_", 1:2)
    table <- data.frame(feature = rownames(values), values)
    for (range in list(c(24, 24), c(20, 28))) {
      found <- MetaCycle::meta2d(infile = "simulated", filestyle = "csv", inDF = table[, 1:25], timepoints = hours,
                                 cycMethod = "JTK", minper = range[1], maxper = range[2], outputFile = FALSE,
                                 outIntegration = "noIntegration")$JTK
      table[[paste0("p_", range[1], "_", range[2])]] <- signif(found$ADJ.P, 8)
    }
    save_table(table, "jtk.csv")
  }
)

for (name in commandArgs(trailingOnly = TRUE)) {
  set.seed(1)
  cases[[name]]()
}
