"""Tables and queries as files outside the lake."""
