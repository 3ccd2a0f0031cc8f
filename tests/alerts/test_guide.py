"""The guide's step for alerts is earned by one that went through."""

import fcntl


def test_a_test_alert_counts_only_once_a_channel_took_it(running):
    def is_ticked():
        running.client.call("alerts.test")
        return running.client.call("setup.progress")["reached"]["alert"]

    assert not is_ticked()
    with running.state.desktop_lock.open("a") as toasts:
        fcntl.flock(toasts, fcntl.LOCK_EX)
        assert is_ticked()
