"""One module per part, each with comparisons(setup): the speed ratios that it should reach."""
