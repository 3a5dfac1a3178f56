"""The monitor: how surprising each row is, whether that is an alarm, and what is to blame."""
