"""The panel on a phone: paired devices, and Web Push."""
