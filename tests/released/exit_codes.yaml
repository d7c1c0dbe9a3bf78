# The exit codes of commit e2cdeae.
success: 0
failure: 1
usage: 1
bad input: 2
missing: 3
interrupted: 130
