options(scipen = 15, contrasts = c("contr.treatment", "contr.poly"))
invisible(Sys.setlocale("LC_COLLATE", "C"))

disagreements <- 0
check <- function(what, here, ours, within) {
  same <- isTRUE(abs(here - ours) <= within + 1e-9 * abs(ours))
  cat(sprintf("%s: R %.10g, occamweb %.10g%s\n", what, here, ours, if (same) "" else "  DIFFERENT"))
  disagreements <<- disagreements + !same
}

# A fit whose limit has zeros is only approached.
check_fit <- function(name, model, lr, df) {
  check(paste(name, "dLR"), model$lr, lr, if (model$has_zeros) 0.01 else 1e-4)
  if (is.na(model$df)) cat(name, "has too many combinations to check its dDF.\n")
  else check(paste(name, "dDF"), model$df, df, 0)
}

# Summaries in a condition skip missing values, and weigh by frequency.
cases_of <- function(...) {
  given <- list(...)
  given$na.rm <- NULL
  x <- unlist(given)
  w <- unlist(lapply(given, function(v) if (length(v) == nrow(raw)) frequency else rep(1, length(v))))
  list(x = as.numeric(x[!is.na(x) & w > 0]), w = w[!is.na(x) & w > 0])
}
weighted_max <- function(...) max(cases_of(...)$x, -Inf)
weighted_min <- function(...) min(cases_of(...)$x, Inf)
weighted_sum <- function(...) with(cases_of(...), sum(x * w))
weighted_mean <- function(...) with(cases_of(...), sum(x * w) / sum(w))
weighted_median <- function(x, ...) weighted_quantile(x, 0.5)
weighted_quantile <- function(x, probs, ...) with(cases_of(x), {
  place <- max(0, sum(w) - 1) * probs
  ranks <- pmin(findInterval(floor(place) + 0:1, cumsum(w[order(x)])) + 1, length(x))
  ends <- if (length(x)) sort(x)[ranks] else c(NA, NA)
  part <- place %% 1
  if (!length(x) || part == 0 || ends[1] == ends[2]) ends[1] else sum(c(1 - part, part) * ends)
})
weighted_group_mean <- function(x, g) {
  w <- ifelse(is.na(x), 0, frequency)
  total <- function(v) ave(ifelse(w > 0, v, 0) * w, addNA(g), FUN = sum)
  rough <- total(x) / total(1)
  rough + total(x - rough) / total(1)
}
as_number <- function(x) suppressWarnings(as.numeric(x))
by_row <- function(f) function(x, ...) f(rep_len(x, max(lengths(list(x, ...)))), ...)
cross <- function(..., sep = ".") ifelse(Reduce(`|`, lapply(list(...), is.na)), NA, paste(..., sep = sep))
shifted <- function(sign) function(x, k = 1, time, by = 0, step) {
  if (is.character(time) && anyNA(as_number(time[!is.na(time)]))) {
    whole <- paste0(sub("T", " ", time), substring("0000-01-01 00:00:00", nchar(time) + 1))
    time <- as.POSIXlt(whole, "UTC", "%Y-%m-%d %H:%M:%OS")
    time <- if (grepl("month", step)) 12 * time$year + time$mon else as.numeric(time)
  }
  times <- sort(unique(as_number(time)))
  periods <- cumsum(round(c(0, diff(times)) / as.numeric(sub(" months?", "", step))))
  key <- function(shift) ifelse(is.na(time), NA, paste(by, as.integer(periods[match(as_number(time), times)] + shift)))
  x[match(key(sign * k), key(0), incomparables = NA)]
}
derived <- function(x) {
  x <- rep_len(suppressWarnings(x), nrow(raw))
  replace(x, if (is.character(x)) trimws(x) %in% c("", ".") else !is.finite(x), NA)
}

# A missing value is the state ".", and a value on a cut falls in the lower bin.
states <- function(x) ifelse(is.na(x), ".", as.character(x))
rounded <- function(x) if (is.numeric(x)) signif(x, 14) else as.character(x)
binned <- function(x, cuts, labels) {
  states(labels[1 + findInterval(rounded(as_number(x)), rounded(as.numeric(cuts)), left.open = TRUE)])
}
recoded <- function(x, old, new, other) {
  ifelse(is.na(x), ".", c(new, other)[match(rounded(x), rounded(old), length(new) + 1)])
}

# Sampling weights are scaled to sum to the effective sample size.
effective <- function(w) if (sampling_weights) w * sum(w) / sum(w^2) else w
without <- function(fold) replace(training, fold$row, training[fold$row] - fold$weight)
as_factors <- function(x, levels) replace(x[names(levels)], names(levels), Map(factor, x[names(levels)], levels))
design <- function(formula, x) {
  columns <- model.matrix(formula, model.frame(formula, x, na.action = na.pass))
  replace(columns, is.na(columns), 0)
}
has_pins <- function(formula) "%in%" %in% all.names(formula)
x_log_y <- function(x, y) sum(x[x > 0] * log(y[x > 0]))
known <- function(b) replace(b, is.na(b), 0)
softmax <- function(logs) prop.table(exp(logs - apply(logs, 1, max)), 1)

# `formula` has the predictors' terms. Only if it pins a state of the outcome does it name that too.
# The result's `fit` is R's own model, where there is one. Weights in I() are scaled already.
fit_directed <- function(x, w, outcome, classes, formula) {
  x <- x[w > 0, , drop = FALSE]
  w <- if (inherits(w, "AsIs")) unclass(w) else effective(w[w > 0])
  levels <- lapply(x[setdiff(all.vars(formula), outcome)], function(v) sort(unique(v)))
  key <- function(x) do.call(paste, c(list(rep("", nrow(x))), lapply(as_factors(x, levels), as.integer)))
  cell <- factor(key(x), unique(key(x)))
  cells <- as_factors(x, levels)[!duplicated(cell), , drop = FALSE]
  counts <- tapply(w, list(cell, factor(x[[outcome]], classes)), sum, default = 0)
  targeted <- outcome %in% all.vars(formula)
  with_outcome <- function(x, class) replace(x, outcome, list(factor(rep(class, nrow(x)), classes)))
  saturated <- !has_pins(formula) && max(0, attr(terms(formula), "order")) == length(levels)
  overall <- colSums(counts) / sum(counts)

  fit <- NULL
  if (length(classes) == 1 || (saturated && (length(classes) > 2 || prod(lengths(levels)) > 200))) {
    shares <- function(x) prop.table(counts, 1)[match(key(x), levels(cell)), , drop = FALSE]
  } else {
    if (targeted) {
      long <- do.call(rbind, lapply(classes, with_outcome, x = cells))
      by_cell <- diag(nrow(cells))[rep(seq_len(nrow(cells)), length(classes)), , drop = FALSE]
      fit <- suppressWarnings(glm(c(counts) ~ 0 + by_cell + design(formula, long), quasipoisson, maxit = 200))
      b <- known(coef(fit))[-seq_len(nrow(cells))]
      logs <- function(x) do.call(cbind, lapply(classes, function(k) design(formula, with_outcome(x, k)) %*% b))
    } else {
      response <- update(formula, counts ~ .)
      cells$counts <- counts[, 2:1, drop = FALSE]
      if (length(classes) == 2) fit <- suppressWarnings(glm(response, binomial, cells, maxit = 200))
      # Where the predictors separate the outcome, glm's steps can overshoot.
      if (is.null(fit) || max(abs(fit$linear.predictors)) > 25) {
        cells$counts <- counts
        fit <- nnet::multinom(response, cells, maxit = 1e5, reltol = 1e-15, abstol = 0, MaxNWts = 1e6, trace = FALSE)
      }
      b <- t(rbind(known(coef(fit))))
      logs <- function(x) cbind(0, design(delete.response(terms(fit)), x) %*% b)
    }
    shares <- function(x) softmax(logs(as_factors(x, levels)))
  }

  # Empty cells don't lower the DF, so with pins it is the rank over all combinations.
  df <- if (length(classes) == 1) {
    0
  } else if (saturated) {
    (prod(lengths(levels)) - 1) * (length(classes) - 1)
  } else if (!has_pins(formula)) {
    (ncol(design(formula, cells)) - 1) * (length(classes) - 1)
  } else if (prod(lengths(levels)) <= 2e5) {
    grid <- expand.grid(levels)
    against_first <- function(k) design(formula, with_outcome(grid, k)) - design(formula, with_outcome(grid, classes[1]))
    if (targeted) qr(do.call(rbind, lapply(classes[-1], against_first)))$rank - length(classes) + 1
    else (qr(design(formula, grid))$rank - 1) * (length(classes) - 1)
  } else NA
  fitted <- shares(x[!duplicated(cell), , drop = FALSE])
  lr <- 2 * (x_log_y(counts, fitted) - x_log_y(colSums(counts), overall))
  list(fit = fit, lr = lr, df = df, has_zeros = min(fitted) < 1e-4, shares = shares,
       outcome = outcome, classes = classes, overall = overall, size = sum(w),
       sizes = function(variable) tapply(w, x[[variable]], sum))
}

# A case of a new group is predicted as if it were of each training group, weighed by their sizes.
standardised <- function(model, group) {
  weights <- prop.table(model$sizes(group))
  replace(model, "shares", list(function(x) {
    as_if <- function(one) weights[[one]] * model$shares(replace(x, group, one))
    new <- !x[[group]] %in% names(weights)
    shares <- model$shares(x)
    shares[new, ] <- Reduce(`+`, lapply(names(weights), as_if))[new, ]
    shares
  }))
}

# Each formula is for a set of variables that the model joins.
fit_neutral <- function(x, w, ...) {
  x <- x[w > 0, , drop = FALSE]
  w <- effective(w[w > 0])
  found <- list(fits = list(), lr = 0, df = 0, has_zeros = FALSE)
  for (formula in list(...)) {
    counts <- tapply(w, x[all.vars(formula)], sum, default = 0)
    if (has_pins(formula) || length(counts) <= 1000) {
      cells <- as.data.frame.table(counts, responseName = "count")
      fit <- suppressWarnings(glm(update(formula, count ~ .), quasipoisson, cells, maxit = 200))
      fitted <- fitted(fit)
      parameters <- qr(model.matrix(fit))$rank
    } else {
      joined <- attr(terms(formula), "factors")
      margins <- lapply(seq_len(ncol(joined)), function(term) rownames(joined)[joined[, term] > 0])
      fit <- suppressWarnings(loglin(counts, margins, fit = TRUE, eps = 1e-7, iter = 1e5, print = FALSE))
      fitted <- fit$fit
      parameters <- length(counts) - fit$df
    }
    singles <- lapply(seq_along(dim(counts)), function(axis) apply(counts, axis, sum))
    independent <- sum(sapply(singles, function(n) x_log_y(n, n / sum(w))))
    found$fits <- c(found$fits, list(fit))
    found$lr <- found$lr + 2 * (x_log_y(counts, fitted / sum(w)) - independent)
    found$df <- found$df + parameters - 1 - sum(dim(counts) - 1)
    found$has_zeros <- found$has_zeros || min(fitted) < 1e-3
  }
  found
}

# Each formula is for a model that the window kept. `priors` has twice the log of each one's prior.
# The weights are divided by the design `effect` of any clusters.
average_logistic <- function(x, w, formulas, priors, effect) {
  x <- x[w > 0, , drop = FALSE]
  w <- effective(w[w > 0]) / effect
  x$.w <- w / mean(w) # glm's first guess fails with large weights
  fits <- lapply(formulas, function(formula) suppressWarnings(
    do.call(glm, list(formula, quote(quasibinomial), quote(x), quote(.w), epsilon = 1e-12, maxit = 200))
  ))
  bic <- sapply(fits, function(fit) fit$deviance * mean(w) - (sum(w) - fit$rank) * log(sum(w)))
  weights <- exp((min(bic - priors) - (bic - priors)) / 2)
  postprob <- weights / sum(weights)
  probne0 <- function(name) 100 * sum(postprob[sapply(formulas, function(f) name %in% all.vars(f[[3]]))])
  list(fits = fits, dispersion = 1 / mean(w), bic = bic, postprob = postprob, probne0 = probne0)
}

# The summed losses of a fold: a row for the model, and one for the empty model. Cases that the
# training data doesn't determine get its overall distribution. Those that lack a predictor were
# averaged over it, and their probabilities are given.
score <- function(model, x, fold, states, positive = NULL, threshold = NULL) {
  x <- x[fold$row, , drop = FALSE]
  empty <- matrix(model$overall, nrow(x), length(model$classes), byrow = TRUE)
  predicted <- model$shares(x)
  predicted[fold$determined == 0, ] <- empty[fold$determined == 0, ]
  given <- as.matrix(fold[paste0("p", match(model$classes, states))])
  predicted[fold$partial == 1, ] <- given[fold$partial == 1, ]
  truth <- outer(x[[model$outcome]], model$classes, `==`)
  favourites <- order(-round(model$overall, 12))
  losses <- function(q, threshold) {
    ranked <- q[, favourites, drop = FALSE]
    chosen <- favourites[max.col(ranked >= apply(ranked, 1, max) - 1e-6, "first")]
    if (!is.null(threshold)) {
      yes <- match(positive, model$classes)
      chosen <- ifelse(q[, yes] > threshold + 1e-6, yes, 3 - yes)
    }
    right <- rowSums(q * truth)
    colSums(fold$weight * cbind(
      model$classes[chosen] != x[[model$outcome]],
      rowSums(q^2) - 2 * right + 1,
      -log((model$size * right + 1 / length(states)) / (model$size + 1))
    ))
  }
  rbind(losses(predicted, threshold), losses(empty, NULL))
}

# A smoothed model's probabilities. A value that training never had adds nothing to the log odds.
predict_smoothed <- function(x, tables, thresholds, cases) {
  sums <- 0
  for (table in tables) {
    cell <- rep(0, nrow(x))
    for (margin in table$margins) {
      values <- x[[margin$variable]]
      state <- if (is.null(margin$cuts)) match(values, margin$states) else {
        bin <- 1 + findInterval(as_number(values), margin$cuts, left.open = TRUE)
        replace(bin, is.na(bin), length(margin$cuts) + 2)
      }
      level <- margin$levels[state]
      cell <- cell * max(margin$levels) + ifelse(level > 0, level - 1, NA)
    }
    sums <- sums + known(table$log_odds[cell + 1, , drop = FALSE])
  }
  p <- if (is.null(thresholds)) softmax(sums) else {
    above <- plogis(outer(sums[, 1], thresholds, "-"))
    cbind(1, above) - cbind(above, 0)
  }
  share <- max(0.1 / (cases + 1), 1e-9)
  (1 - share) * p + share / ncol(p)
}
