"""Finding files and writing them safely, whatever they hold."""
