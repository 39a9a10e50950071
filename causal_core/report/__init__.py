"""A result in words, charts and files. The dashboard, the command line and notebooks all draw on these."""
