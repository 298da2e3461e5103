"""Questions and their answers, shared by the web app, the command line and Python."""
