"""The `courselib` command: study, project, release and mark the course."""
