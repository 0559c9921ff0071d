# A term is a named vector of states. This has a column for each term: whether each row has them all.
indicators <- function(x, terms) {
  has <- function(term) Reduce(`&`, Map(`==`, x[names(term)], term), rep(TRUE, nrow(x)))
  matrix(vapply(terms, has, logical(nrow(x))) + 0, nrow(x))
}
keys <- function(x) do.call(paste, c(list(rep("", nrow(x))), unname(x), sep = "\n"))

# A sample is a list of cases `x`, their weights `w`, and any `units` of a design. There is one
# sample, or one for each imputation.
sample_of <- function(x, w, units = NULL) list(x = x, w = effective(w), units = units)
imputed_samples <- function(whole, filled, states) {
  lapply(split(filled, filled$.imputation), function(own) {
    whole$x[names(states)] <- Map(`[`, states, own[names(states)])
    whole
  })
}
only <- function(sample, rows) replace(sample, "w", list(sample$w * rows))

# Of the totals of these scores, with units drawn from each stratum with replacement, as
# survey::svyglm has it. A stratum's only unit is compared with the mean of all.
design_covariance <- function(scores, units, used) {
  units <- units[used, ]
  n <- units$stratum_size
  factors <- ifelse(n > 1, n / (n - 1), 1)
  by_unit <- rowsum(scores * sqrt(factors / units$copies), units$unit)
  by_stratum <- rowsum(scores * sqrt(ifelse(n > 1, factors / n, 0)), units$stratum)
  crossprod(by_unit) - crossprod(by_stratum)
}

# Adds the covariance of the coefficients, and its degrees of freedom. `scores` has a row for each
# case used.
with_covariance <- function(fit, information, sample, used, scores) {
  parts <- eigen(information, symmetric = TRUE)
  kept <- parts$values > 1e-8 + 1e-13 * parts$values[1]
  axes <- parts$vectors[, kept, drop = FALSE]
  fit$bread <- fit$covariance <- axes %*% (t(axes) / parts$values[kept])
  fit$df <- Inf
  if (!is.null(sample$units)) {
    fit$covariance <- fit$bread %*% design_covariance(scores, sample$units, used) %*% fit$bread
    units <- sample$units[used, ]
    df <- sum(units$copies[!duplicated(units$unit)]) - length(unique(units$stratum))
    fit$df <- max(df + 1 - sum(kept), df / 4)
  }
  fit
}

# The logistic regression of `classes`, whose first is the baseline. `b` has a column for each other.
logistic <- function(sample, outcome, classes, terms) {
  used <- sample$w > 0
  x <- sample$x[used, , drop = FALSE]
  key <- keys(x[unique(unlist(lapply(terms, names)))])
  row <- match(key, unique(key))
  truth <- outer(x[[outcome]], classes, `==`)
  counts <- rowsum(sample$w[used] * truth, row)
  cells <- x[!duplicated(row), , drop = FALSE]
  rows <- indicators(cells, terms)
  fit <- list(terms = terms, classes = classes, cells = cells, sizes = rowSums(counts))
  fit$b <- matrix(0, ncol(rows), length(classes) - 1)
  others <- seq_along(classes)[-1]
  # Newton's method in short steps, since glm's can overshoot where the outcome is separated.
  for (step in 1:300) {
    p <- softmax(cbind(0, rows %*% fit$b))
    block <- function(j, k) crossprod(rows, fit$sizes * p[, j] * ((j == k) - p[, k]) * rows)
    information <- do.call(rbind, lapply(others, function(j) do.call(cbind, lapply(others, block, j = j))))
    gradient <- c(crossprod(rows, (counts - fit$sizes * p)[, -1]))
    move <- solve(information + diag(1e-13 * (1 + sum(diag(information))), length(gradient)), gradient, tol = 0)
    if (sum(move * gradient) < 1e-11) break
    fit$b <- fit$b + move / max(1, abs(rows %*% matrix(move, ncol(rows))) / 4)
  }
  score <- function(k) sample$w[used] * (truth[, k] - p[row, k]) * rows[row, , drop = FALSE]
  with_covariance(fit, information, sample, used, do.call(cbind, lapply(others, score)))
}

# The log-linear model of the listed `cells`. The margin of the variables `given` is fixed.
log_linear <- function(sample, cells, given, terms) {
  cell <- match(keys(sample$x[names(cells)]), keys(cells))
  used <- sample$w > 0 & !is.na(cell)
  counts <- c(tapply(sample$w[used], factor(cell[used], seq_len(nrow(cells))), sum, default = 0))
  group <- keys(cells[given])
  totals <- ave(counts, group, FUN = sum)
  rows <- indicators(cells, terms)
  fixed <- outer(group, unique(group[totals > 0]), `==`) + 0
  columns <- cbind(fixed, rows)[totals > 0, , drop = FALSE]
  independent <- with(unclass(qr(columns)), pivot[seq_len(rank)])
  poisson <- suppressWarnings(glm(counts[totals > 0] ~ 0 + columns[, independent], quasipoisson, epsilon = 1e-11, maxit = 200))
  b <- replace(numeric(ncol(columns)), independent, known(coef(poisson)))
  expected <- replace(0 * counts, totals > 0, fitted(poisson))
  shares <- expected / pmax(totals, 1e-300)
  centred <- rows - rowsum(shares * rows, group)[match(group, sort(unique(group))), , drop = FALSE]
  fit <- list(b = cbind(b[-seq_len(ncol(fixed))]), counts = counts, expected = expected)
  scores <- sample$w[used] * centred[cell[used], , drop = FALSE]
  fit <- with_covariance(fit, crossprod(centred, expected * centred), sample, used, scores)
  followed <- expected * centred %*% fit$bread
  fit$variances <- if (is.null(sample$units)) expected * (1 - shares - rowSums(followed * centred)) else {
    # A residual is a linear function of the counts (Rao and Scott 1984).
    of_cell <- function(at) (seq_along(counts) == at) - shares[at] * (group == group[at]) - centred %*% followed[at, ]
    variance <- function(at) design_covariance(sample$w[used] * of_cell(at)[cell[used]], sample$units, used)
    vapply(seq_along(counts), variance, 0)
  }
  fit
}

# An estimate takes a fit, and gives a value with its gradient by the coefficients: the delta method.
coefficient <- function(at) function(fit) list(value = fit$b[at], gradient = replace(0 * c(fit$b), at, 1))
# The outcome's mean risk, were every case in these states.
risk <- function(states, outcome) function(fit) {
  rows <- indicators(replace(fit$cells, names(states), as.list(states)), fit$terms)
  p <- softmax(cbind(0, rows %*% fit$b))
  k <- match(outcome, fit$classes)
  w <- fit$sizes / sum(fit$sizes) * p[, k]
  list(value = sum(w), gradient = c(crossprod(rows, w * ((col(p) == k) - p))[, -1]))
}
log_of <- function(estimate) function(fit) with(estimate(fit), list(value = log(value), gradient = gradient / value))
log_odds_of <- function(estimate) function(fit) {
  with(estimate(fit), list(value = qlogis(value), gradient = gradient / (value * (1 - value))))
}
difference <- function(first, second) function(fit) Map(`-`, first(fit), second(fit))
# The slope of the log odds over a variable's ordered states, by generalised least squares.
trend <- function(variable, states, scores, outcome) function(fit) {
  rows <- indicators(replace(fit$cells[rep(1, length(states)), , drop = FALSE], variable, list(states)), fit$terms)
  contrasts <- t(fit$classes[-1] == outcome) %x% sweep(rows, 2, rows[1, ])[-1, , drop = FALSE]
  steps <- scores[-1] - scores[1]
  weights <- solve(contrasts %*% fit$covariance %*% t(contrasts), steps, tol = 0)
  gradient <- c(weights %*% contrasts) / sum(weights * steps)
  list(value = sum(gradient * fit$b), gradient = gradient)
}

# Rubin's rules, which leave the estimate of a single sample as it is.
pooled <- function(values, variances, df = Inf) {
  m <- length(values)
  between <- if (m > 1) (1 + 1 / m) * var(values) else 0
  total <- mean(variances) + between
  share <- if (total > 0) between / total else 0
  c(value = mean(values), error = sqrt(total), df = 1 / (share^2 / max(1, m - 1) + (1 - share)^2 / df))
}
check_estimate <- function(what, fits, estimate, value, error = NA, reach = NA) {
  each <- lapply(fits, estimate)
  variances <- mapply(function(fit, own) max(0, own$gradient %*% fit$covariance %*% own$gradient), fits, each)
  here <- pooled(sapply(each, `[[`, "value"), variances, min(sapply(fits, `[[`, "df")))
  check(what, here[["value"]], value, 1e-4 * max(1, abs(value)))
  if (is.na(error)) return(invisible())
  check(paste0(what, ", standard error"), here[["error"]], error, 1e-4 * max(1, error))
  check(paste0(what, ", half its 95% interval"), qt(0.975, here[["df"]]) * here[["error"]], reach, 1e-3 * max(1, reach))
}
check_residuals <- function(fits, cells, ours) for (at in which(!is.na(ours))) {
  gaps <- sapply(fits, function(fit) fit$counts[at] - fit$expected[at])
  here <- pooled(gaps, sapply(fits, function(fit) fit$variances[at]))
  what <- paste("Residual of", paste(unlist(cells[at, ]), collapse = ", "))
  check(what, here[["value"]] / here[["error"]], ours[at], 1e-3)
}

# A model's standing is -2 times its log-likelihood, and its number of parameters. With `given`
# predictors, both are those of the outcome alone.
saturated <- function(x, w, given = NULL) {
  deviance <- function(x) { n <- tapply(w, keys(x), sum); -2 * x_log_y(n, n / sum(w)) }
  size <- function(x) prod(vapply(x[w > 0, , drop = FALSE], function(v) length(unique(v)), 0))
  c(deviance = deviance(x) - deviance(x[given]), parameters = size(x) - size(x[given]))
}
rank_of <- function(model) qr(model.matrix(model))$rank
above <- function(bottom, model) bottom + c(-model$lr, model$df)
further_columns <- function(standing, top, reference, n, alpha) {
  deviance <- standing[[1]]
  k <- standing[[2]]
  apart <- abs(standing - reference)
  beta <- if (apart[[2]] > 0) pchisq(qchisq(alpha, apart[[2]], lower.tail = FALSE), apart[[2]], apart[[1]]) else NA
  c(transmission = (deviance - top[[1]]) / (n * log(4)), aic_whole = deviance + 2 * k,
    bic_whole = deviance + log(n) * k, aicc = deviance + 2 * k + 2 * k * (k + 1) / (n - k - 1),
    length = (deviance + log(n) * k) / log(4), power = 1 - beta, beta = beta)
}
# The chance that a case of the second class has the higher risk of it, with ties as half.
area_under_roc <- function(model, x, w) {
  x <- x[w > 0, , drop = FALSE]
  risks <- round(model$shares(x)[, 2], 6)
  counts <- rowsum(w[w > 0] * outer(x[[model$outcome]], model$classes, `==`), risks)
  sum(counts[, 2] * (cumsum(counts[, 1]) - counts[, 1] / 2)) / prod(colSums(counts))
}
