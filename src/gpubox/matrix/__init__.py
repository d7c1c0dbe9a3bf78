"""matrix.yaml: its format (schema), its meaning (model), reading it (load), and choosing from it (select)."""
