"""Tasks parse, call and print. Each imports its heavy libraries when it runs, so that `targets` is quick."""
