"""Reading what is stored. These records are what `--json` and the HTTP API give."""
