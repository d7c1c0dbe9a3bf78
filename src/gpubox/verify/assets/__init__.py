"""The model and the data that `verify` runs on, fetched once into the cache."""
