# Small simulated inputs, and what R's packages make of them, for tests/test_parity.py.
#
#     Rscript scripts/make_parity_cases.R glmnet wgcna jtk limma voom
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

# Two groups at six times, in duplicate, with three batches and a numeric covariate.
two_groups <- function() {
  sheet <- data.frame(sample = paste0("simulated_", 1:24), time = rep(seq(0, 20, 4), 4),
                      group = rep(c("control", "treated"), each = 12), batch = sample(rep(c("a", "b", "c"), 8)),
                      rin = round(rnorm(24, 8), 2))
  transform(sheet, cosine = cos(time * pi / 12), sine = sin(time * pi / 12))
}

cases <- list(
  limma = function() {
    sheet <- two_groups()
    values <- simulated(220, sheet$time, 60)
    noise <- sqrt(0.3 / rchisq(220, 4)) * 8 / rowMeans(values)
    values <- round(values + rnorm(length(values)) * noise, 2)
    values[sample(length(values), 60)] <- NA
    table <- data.frame(feature = rownames(values), values)
    shared <- limma::eBayes(limma::lmFit(values, model.matrix(~ cosine + sine + batch + rin, sheet)), trend = TRUE)
    table$p_rhythm <- signif(shared[, c("cosine", "sine")]$F.p.value, 8)
    own <- limma::eBayes(limma::lmFit(values, model.matrix(~ group * (cosine + sine) + batch + rin, sheet)), trend = TRUE)
    table$p_difference <- signif(own[, c("grouptreated:cosine", "grouptreated:sine")]$F.p.value, 8)
    table$level_difference <- signif(own$coefficients[, "grouptreated"], 8)
    table$p_level <- signif(own$p.value[, "grouptreated"], 8)
    save_table(table, "limma.csv")
    save_table(sheet[1:5], "limma_samples.csv")
  },
  voom = function() {
    hours <- rep(seq(0, 20, 4), 2)
    means <- 2^(simulated(320, hours, 60) + rnorm(320, -1, 1)) * rep(runif(12, 0.3, 2), each = 320)
    counts <- matrix(rpois(length(means), means), nrow(means), dimnames = dimnames(means))
    design <- cbind(1, cos(hours * pi / 12), sin(hours * pi / 12))
    logs <- limma::voom(edgeR::calcNormFactors(edgeR::DGEList(counts), method = "RLE"), design)
    fit <- limma::eBayes(limma::lmFit(logs, design))
    save_table(data.frame(feature = rownames(counts), counts, p = signif(fit[, 2:3]$F.p.value, 6),
                          cosine = round(fit$coefficients[, 2], 5), sine = round(fit$coefficients[, 3], 5),
                          p_cosine = signif(fit$p.value[, 2], 6)), "voom.csv")
    save_table(data.frame(feature = rownames(counts), weight = signif(logs$weights, 5), log = round(logs$E, 4))[1:40, ],
               "voom_weights.csv")
  },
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
