"""All reading, writing and recording: planning, running, ingesting and removing."""
