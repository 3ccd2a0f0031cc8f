"""The fleet: it takes tickets from a brief to a merged commit. docs/architecture.md follows one through the parts."""
