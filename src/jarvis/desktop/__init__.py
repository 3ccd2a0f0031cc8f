"""The tray, its toasts and the quick panel: a client of the daemon. `control` and `autostart` work without Qt."""
