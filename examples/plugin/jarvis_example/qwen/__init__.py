"""A harness that watches Qwen Code through its hooks."""

TITLE = "Qwen Code"
