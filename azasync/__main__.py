"""`python -m azasync`."""

from azasync.cli.main import main

main()
