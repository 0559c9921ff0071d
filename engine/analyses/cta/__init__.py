"""Classification tree analysis: trees whose every split is a UniODA."""
