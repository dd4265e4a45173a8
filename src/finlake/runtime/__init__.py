"""What every process needs, whether driver or worker: logs, progress bars and the check of its version."""
