"""Reading the dependency files that projects have. Each reader gives `Wants`, or raises ValueError."""
