"""Lessons: what judges have found, which later workers are given once an audit has confirmed it."""
