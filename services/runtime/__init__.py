"""What every part needs: progress, files, logs, folders, the version and small phrases."""
