"""Where settings come from: the command, the environment, a profile, and what the lake remembers."""
