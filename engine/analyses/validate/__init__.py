"""Cross-validation: how well a whole procedure predicts cases that it never saw."""
