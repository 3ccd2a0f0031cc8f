"""The text of each file that generate.py writes."""
