"""Unattended periods of the fleet: quota, timers, initiative, lessons and the morning report."""
