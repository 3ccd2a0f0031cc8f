"""Simulated sessions in a scratch home, behind the real daemon and panel."""
