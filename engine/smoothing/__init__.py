"""The smoothed model: a sum of small tables on the log odds, with cells that are shrunk."""
