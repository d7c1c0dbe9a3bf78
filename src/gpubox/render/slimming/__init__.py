"""Taking other cards' code out of ROCm's libraries. All of this runs inside a build, with the standard library alone.

`hold` takes the libraries out of the layer that all cards share. In the card's own layer, `restore` brings them back,
and `slim` rewrites and proves each.
"""
