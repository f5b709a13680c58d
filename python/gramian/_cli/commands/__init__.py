"""One file a command. The command NAME is the function NAME of the module NAME."""
