"""What inspect takes on. Together these bound its time and keep its memory under 500 MB."""

MB, GB = 1 << 20, 1 << 30

# Past these, the whole is refused.
FILES = 2_000_000
# For what is kept of all files: paths, links, and lists of architectures.
INDEX_BYTES = 100 * MB
WHEEL_BYTES = 64 * GB
WHEEL_DIRECTORY_BYTES = 16 * MB

# Past these, one file gets a finding.
FILE_BYTES = 16 * GB
# ELF sections, segments or dynamic tags; entries of one bundle; kinds of module.
HEADERS = 4096
# Pieces of device code.
ENTRIES = 1_000_000
TABLE_BYTES = 16 * MB
DECOMPRESSED_BYTES = 4 * GB
ZSTD_WINDOW_BYTES = 128 * MB
