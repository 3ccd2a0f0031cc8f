"""The command line. Each module holds a group of commands and is imported only when one of them runs."""
